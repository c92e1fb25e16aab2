import js from "@eslint/js";
import globals from "globals";
import typescript from "typescript-eslint";

export default [
  { ignores: ["target/", "clients/typescript/dist/"] },
  js.configs.recommended,
  ...typescript.configs.strict,
  { files: ["src/dashboard/**"], languageOptions: { globals: globals.browser } },
];
