//! Programs that take a password as an argument, and configuration lines that are written alike.

/// Each list of programs has a list of patterns, which may begin at any argument.
///
/// In a pattern, `*` is the password and `_` is any text that is no option. `[ab]` is a group of
/// short options with both those letters. `<` stands for what `echo` or `<<<` feeds the program.
/// `^` is the program itself. Other arguments may come before an option, and other options before
/// anything else but `*`.
#[rustfmt::skip]
pub const PROGRAMS: &[(&str, &str)] = &[
    ("mysql, mysqldump, mysqladmin, mysqlimport, mysqlcheck, mysqlsh, mariadb, mariadb-dump,
      mariadb-admin, 7z, 7za, 7zz, rar, unrar", "-p*, -hp*"),
    ("sshpass, mongo, mongosh, mongodump, mongorestore, mongoexport, mongoimport, cqlsh, beeline,
      cypher-shell, evil-winrm, rdesktop, ncftp, ncftpget, ncftpput, iscsiadm, useradd, usermod",
     "-p *, -p*"),
    ("docker, podman, buildah, skopeo, helm, oc, az, oras, cf, nerdctl, twine, fly",
     "login -p *, login <, upload -p *"),
    ("sqlcmd, bcp, osql, isql, tsql, ipmitool, mosquitto_pub, mosquitto_sub, zip, unzip",
     "-P *, -P*"),
    ("redis-cli, valkey-cli, keydb-cli", "-a *, auth _ *, AUTH _ *, auth *, AUTH *"),
    ("ldapsearch, ldapadd, ldapmodify, ldapdelete, ldapwhoami, ldappasswd", "-w *, -w*"),
    ("ldappasswd, slappasswd", "-s *"),
    ("curl, etcdctl", "-u _:*, -u_:*, -U _:*, --user _:*, --user=_:*, --proxy-user _:*, [u] _:*"),
    ("http, https, xh, httpie, ab", "-a _:*, -A _:*, --auth _:*"),
    ("lftp", "-u _,*"),
    ("smbclient, rpcclient, smbcacls, winexe, net", "-U _%*, -U_%*, --user=_%*"),
    ("net", "^ user _ *, /user:_ *, * /user:_"),
    ("plink, pscp, psftp, putty", "-pw *"),
    ("psexec, racadm, influx, crackmapexec, netexec", "-p *"),
    ("xfreerdp, xfreerdp3, wfreerdp, cmdkey, schtasks, signtool", "/p:*, /pass:*, /rp *, /p *"),
    ("sqlplus, rman, expdp, impdp, sqlldr", "_/*@_, _/*"),
    ("htpasswd", "[bn] _ *, [b] _ _ *"),
    ("mosquitto_passwd", "-b _ _ *"),
    ("rabbitmqctl", "add_user _ *, change_password _ *, authenticate_user _ *"),
    ("wpa_passphrase", "^ _ *"),
    ("networksetup", "-setairportnetwork _ _ *"),
    ("nmcli, mysqladmin", "password *, wifi-sec.psk *"),
    ("openssl", "pass:*, -k *"),
    ("ssh-keygen", "-N *, -P *"),
    ("snmpwalk, snmpget, snmpset, snmpbulkwalk", "-c *, -A *, -X *"),
    ("x11vnc", "-storepasswd *"),
    ("security", "unlock-keychain -p *, create-keychain -p *, import -P *"),
    ("security", "add-generic-password -w *, add-internet-password -w *"),
    ("convertto-securestring", "-String *, ^ *"),
    ("mc", "alias set _ _ _ *"),
    ("sudo", "[S] <, --stdin <"),
    ("passwd, cryptsetup, kinit, smbpasswd, vncpasswd, openconnect", "<"),
    ("gpg", "--passphrase-fd <"),
    ("chpasswd", "_:<"),
    // `.netrc`, and the settings of servers and routers.
    ("machine", "^ _ login _ password *"),
    ("username, enable", "secret 0 *, password 0 *, password 7 *"),
    ("requirepass, masterauth, bindpw, rootpw, auth_pass, input_pw, user_pw, owner_pw", "^ *"),
    ("snmp-server", "community *"),
];
