import { createRequire } from "node:module";

// The linters are installed in the build folder, which NODE_PATH names and only `require` searches.
const require = createRequire(import.meta.url);

export default [
  require("@eslint/js").configs.recommended,
  {
    languageOptions: { globals: require("globals").browser },
    rules: { eqeqeq: ["error", "smart"], "no-var": "error", "prefer-const": ["error", { destructuring: "all" }] },
  },
];
