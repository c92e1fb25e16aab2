// A booking assistant. Usage: booking.ts PHONE MESSAGE, or booking.ts PHONE --erase.

import { openai } from "@ai-sdk/openai";
import { generateText, isStepCount, wrapLanguageModel } from "ai";
import { Tenant } from "mem-md";
import { memoryMiddleware, memoryTools } from "mem-md/ai";

const { MEM_URL = "http://127.0.0.1:8420", MEM_TOKEN = "" } = process.env;
const salon = new Tenant("salon", { url: MEM_URL, token: MEM_TOKEN });

const [phone, message] = process.argv.slice(2);
const memory = await salon.customer(phone);
if (message === "--erase") {
  await memory.remove({ yes: true });
} else {
  const middleware = memoryMiddleware(memory, { conversation: "sms" });
  const { text } = await generateText({
    model: wrapLanguageModel({ model: openai("gpt-5"), middleware }),
    instructions: "You take bookings for a salon. Write down what customers prefer.",
    tools: await memoryTools(memory),
    stopWhen: isStepCount(5),
    prompt: message,
  });
  console.log(text);
}
