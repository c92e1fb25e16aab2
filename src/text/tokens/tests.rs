use proptest::prelude::*;

use super::{count, estimate};

#[track_caller]
fn assert_close(text: &str) {
    let (estimate, count) = (estimate(text), count(text));
    let is_close = estimate * 100 >= count * 95 && estimate * 100 <= count * 130;
    assert!(is_close, "estimated {estimate} for {count} tokens: {text}");
}

#[test]
fn prose_is_estimated_in_any_language() {
    for text in [
        "The clinic opens at eight on weekdays, and we don't take bookings after the last session has begun. Clients who cancel late are charged half of the usual price.",
        "Die Praxis öffnet werktags um acht Uhr. Wer seinen Behandlungstermin kurzfristig absagt, zahlt die Hälfte des üblichen Preises.",
        "Le cabinet ouvre à huit heures en semaine. Toute annulation tardive est facturée à la moitié du tarif habituel, sauf en cas d'urgence.",
        "La clínica abre a las ocho entre semana. A quien cancele tarde se le cobrará la mitad del precio habitual.",
        "Vastaanotto avataan arkisin kahdeksalta. Myöhään peruutetusta käynnistä veloitetaan puolet tavallisesta hinnasta.",
        "Przychodnia jest otwarta w dni powszednie od ósmej. Za późne odwołanie wizyty pobieramy połowę zwykłej ceny.",
        "Phòng khám mở cửa lúc tám giờ các ngày trong tuần. Khách hủy muộn phải trả một nửa giá thông thường.",
        "Клиника открывается по будням в восемь утра. За позднюю отмену приёма взимается половина обычной стоимости.",
        "Η κλινική ανοίγει τις καθημερινές στις οκτώ. Για καθυστερημένη ακύρωση χρεώνεται η μισή τιμή.",
        "تفتح العيادة أبوابها في الثامنة صباحا خلال أيام الأسبوع. يدفع من يلغي موعده متأخرا نصف السعر المعتاد.",
        "क्लिनिक सप्ताह के दिनों में सुबह आठ बजे खुलता है। देर से रद्द करने पर सामान्य शुल्क का आधा लिया जाता है।",
        "คลินิกเปิดเวลาแปดโมงเช้าในวันธรรมดา หากยกเลิกนัดล่าช้าจะต้องชำระครึ่งหนึ่งของราคาปกติ",
        "诊所工作日早上八点开门。临时取消预约的客户需要支付平时价格的一半，紧急情况除外。",
        "診所平日早上八點開門。臨時取消預約的客戶須繳付慣常價錢的一半，緊急狀況除外。",
        "クリニックは平日の朝八時に開きます。直前のキャンセルには通常料金の半額を請求します。",
        "병원은 평일 오전 여덟 시에 문을 엽니다. 늦게 취소하는 고객은 평소 요금의 절반을 내야 합니다.",
    ] {
        assert_close(text);
    }
}

#[test]
fn code_and_data_are_estimated() {
    for text in [
        include_str!("../tokens.rs"),
        "def total(orders):\n    return sum(o.unit_price * o.qty for o in orders if not o.isCancelled)\n\n\nprint(f\"{total([]):.2f}\")\n",
        r#"{"id":"k3x9a7mq","topic":"clients","key":null,"pinned":false,"line":12,"tags":["a","b"],"until":"2027-01-06"}"#,
        "| Plan | Price |\n|---|---|\n| Basic | €9.50 |\n| Team | €1,240.00 |\n",
        "3.14159265358979 2026-12-25T11:14:01Z 192.168.10.254 1,048,576 -0.25e-7 7 8 9 10",
        "https://example.org/docs/v2/getting-started?utm_source=newsletter&page=3#install",
        "WARNING: NEVER DEPLOY ON FRIDAYS WITHOUT APPROVAL FROM THE RELEASE MANAGER",
        "Shipped 🚀🎉 thanks 🙏🏽 👨‍👩‍👧‍👦 🇳🇱 ❤️ 🦩🪐🧬 ✅✅ 😂😂😂",
    ] {
        assert_close(text);
    }
}

#[test]
fn random_identifiers_and_fact_lines_are_estimated() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut noise = |alphabet: &str, length: usize| -> String {
        (0..length).filter_map(|_| random.choice(alphabet.as_bytes()).map(|&b| b as char)).collect()
    };
    let base32 = "abcdefghijklmnopqrstuvwxyz234567";
    assert_close(&noise("0123456789abcdef", 2000));
    assert_close(&noise(&format!("{base32}{}0189+/", base32.to_uppercase()), 2000));
    let lines: Vec<String> = (0..200)
        .map(|_| format!("- {} 2026-12-25 **contact-time**: Prefers calls.\n", noise(base32, 8)))
        .collect();
    lines.iter().for_each(|line| assert_close(line));
    assert_close(&lines.concat());
}

#[test]
fn only_the_empty_text_is_free() {
    assert_eq!(estimate(""), 0);
    for text in ["\n".repeat(1000), " ".repeat(1000), "\r\n".repeat(1000), "\n".to_owned()] {
        assert!(estimate(&text) >= count(&text), "{text:?}");
    }
}

proptest! {
    #[test]
    fn joined_lines_cost_at_most_their_sum(lines in prop::collection::vec(r"[ a-c.\t]{0,4}|\PC{0,20}", 0..12)) {
        let ended: Vec<String> = lines.iter().map(|line| format!("{line}\n")).collect();
        prop_assert!(estimate(&ended.concat()) <= ended.iter().map(|line| estimate(line)).sum());

        let bare: Vec<&str> = lines.iter().map(String::as_str).filter(|line| !line.is_empty()).collect();
        prop_assert!(estimate(&bare.join("\n")) <= bare.iter().map(|line| estimate(line)).sum());
    }
}
