import js from "@eslint/js";
import globals from "globals";
import typescript from "typescript-eslint";

export default [
  { ignores: ["target/"] },
  js.configs.recommended,
  ...typescript.configs.strict,
  { files: ["src/dashboard/**"], languageOptions: { globals: globals.browser } },
];
