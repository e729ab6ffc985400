import js from "@eslint/js";
import globals from "globals";
import typescript from "typescript-eslint";

// The folders of src/ that each folder may import; docs/architecture.md gives the reasons.
const base = ["diagnostics", "math", "values"];
const compiler = [...base, "syntax", "formats", "model", "plan", "emit", "compiler", "runtime"];
const mayImport = {
  compiler,
  diagnostics: [],
  math: [],
  values: ["diagnostics", "math"],
  syntax: ["diagnostics"],
  formats: ["diagnostics"],
  model: [...base, "syntax", "formats"],
  plan: [...base, "model", "runtime"],
  emit: [...base, "model", "plan", "runtime"],
  runtime: base,
  tables: compiler,
  lint: compiler,
  report: [...compiler, "tables"],
  tasks: [...compiler, "tables", "lint", "report"],
  editor: [...compiler, "tables", "lint", "report", "tasks"],
  host: [...base, "model", "runtime"],
  library: [...compiler, "tasks", "host"],
  cli: [
    ...compiler.filter((name) => name !== "runtime"),
    "tables",
    "lint",
    "report",
    "tasks",
    "editor",
    "host",
    "library",
  ],
};
// A folder may also name the types of these.
const mayName = { report: ["tasks"], host: ["tasks"], cli: ["runtime"] };

// The folders of src/runtime/, lowest first. Each may call those on its own line and above.
const runtime = [
  ["context"],
  ["mdp"],
  ["threads"],
  ["engines", "cost"],
  ["solvers"],
  ["solving"],
  ["constrained"],
  ["beliefs", "counting", "lumping", "continuous"],
  ["planning"],
  ["policies"],
  ["simulation", "evaluation", "listing"],
  ["search", "checking"],
  ["library"],
];

function patternsFor(folder) {
  const allowed = mayImport[folder];
  const barred = Object.keys(mayImport).filter((name) => ![folder, ...allowed].includes(name));
  const patterns = [{ regex: "^node:", message: "Only host/ and cli/ reach the system." }];
  if (["host", "cli"].includes(folder)) patterns.pop();
  // The files at the top of compiler/ are a layer above its folders.
  const pathOf = (name) => (name === "compiler" ? "compiler/[^/]+$" : `${name}/`);
  for (const name of barred)
    patterns.push({
      regex: `^(\\.\\./)+(base/|compiler/)?${pathOf(name)}`,
      allowTypeImports: mayName[folder]?.includes(name) ?? false,
    });
  return patterns;
}

const restricted = (files, patterns) => ({
  files: [files],
  rules: { "no-restricted-imports": ["error", { patterns }] },
});

const layers = [
  ...Object.keys(mayImport).map((folder) =>
    restricted(`src/{,base/,compiler/}${folder}/**`, patternsFor(folder)),
  ),
  ...runtime.flatMap((folders, level) => {
    const higher = runtime
      .slice(level + 1)
      .flat()
      .map((name) => ({ regex: `^(\\.\\./)+${name}/`, allowTypeImports: true }));
    return folders.map((folder) =>
      restricted(`src/runtime/${folder}/**`, [...patternsFor("runtime"), ...higher]),
    );
  }),
];

export default typescript.config(
  { ignores: ["dist"] },
  js.configs.recommended,
  typescript.configs.recommended,
  { languageOptions: { globals: globals.node } },
  {
    files: ["src/**"],
    rules: {
      "@typescript-eslint/explicit-function-return-type": ["error", { allowExpressions: true }],
    },
  },
  layers,
);
