import { fileURLToPath } from "node:url";
import { defineConfig } from "vitest/config";

const dist = fileURLToPath(new URL("dist", import.meta.url));

export default defineConfig({
  // Tests run the built code as Node loads it, which is several times quicker than through Vite.
  resolve: { alias: [{ find: /^(\.\.\/)+src\//, replacement: `${dist}/` }] },
  test: {
    include: ["test/**/*.test.ts"],
    // These drive browsers and other programs, rerun the manual, or need large or many models.
    exclude: process.env.MDPC_TESTS === "all" ? [] : ["**/*.long.test.ts"],
    globalSetup: "test/support/scratch.ts",
    // Files share their processes, so that the built code is loaded and optimised only once.
    isolate: false,
    testTimeout: 120_000,
    hookTimeout: 120_000,
    maxWorkers: "100%",
    server: { deps: { external: [/\/dist\//] } },
  },
});
