// The real readers and writers: NumPy, SciPy and QuantEcon, Octave, and R.
import { spawnSync } from "node:child_process";
import { chmodSync, readFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { folder, root, standardModels } from "../model/support.js";
import { planned } from "../support/models.js";
import { exported, FOREST, imported } from "./support.js";

const page = readFileSync(join(root, "docs/exchange.md"), "utf8");
const blocks = (language) =>
  [...page.matchAll(new RegExp(`^\`\`\`${language}\n([^]*?)^\`\`\`$`, "gm"))].map(
    ([, code]) => code,
  );

const here = folder({
  "forest.mdp": blocks("mdp")[0],
  mdpc: `#!/bin/sh\nexec "${process.execPath}" "${join(root, "dist/bin/mdpc.cjs")}" "$@"`,
});
chmodSync(here.path("mdpc"), 0o755);

function spawn([file, ...args], code) {
  const env = { ...process.env, PATH: here.path(".") + delimiter + process.env.PATH };
  return spawnSync(file, [...args, code], { cwd: here.path("."), env, encoding: "utf8" });
}

/** The suite is given a function that runs code, and gives the lines printed. */
function describeWith(name, command, probe, suite) {
  const isMissing = spawn(command, probe).status !== 0 && process.env.MDPC_TESTS !== "all";
  if (isMissing) console.warn(`The tests with ${name} are skipped: it is not installed.`);
  describe.skipIf(isMissing)(name, () =>
    suite((code) => {
      const { status, stdout, stderr, error } = spawn(command, code);
      expect(status, error?.message ?? stderr).toBe(0);
      return stdout.trim().split(/\r?\n/);
    }),
  );
}

const MODELS = {
  fire: standardModels.fire,
  reservoir: readFileSync(join(root, "test/bench/reservoir.mdp"), "utf8"),
};

/** Writes each model dense and sparse, and gives the files' names. */
async function exportAll(format, extension) {
  const names = [];
  for (const [model, source] of Object.entries(MODELS))
    for (const sparse of [false, true]) {
      names.push(`${model}-${format}-${sparse}.${extension}`);
      here.write(names.at(-1), (await exported(source, format, { sparse })).content);
    }
  return names;
}

/** Lines of a file's name, a state and a decision by the file's key, and the state's value. */
async function expectSameSolutions(lines, names) {
  for (const name of names) {
    const solution = await (await planned(MODELS[name.split("-")[0]])).solve({ tolerance: 1e-10 });
    const rows = lines.map((line) => line.split(" ")).filter(([file]) => file === name);
    expect(rows).toHaveLength(solution.states);
    for (const [, state, decision, value] of rows) {
      const answer = solution.at(
        Object.fromEntries(state.split(",").map((part) => part.split("="))),
      );
      expect(Number(value)).toBeCloseTo(answer.value, 7);
      const isTaken = ({ action }) => `${Object.values(action)}` === decision.split("=").at(-1);
      expect(answer.choices.find(isTaken).loss).toBeLessThan(1e-7);
    }
  }
}

async function expectForest(name, first) {
  const model = await imported(readFileSync(here.path(name)), { discount: FOREST.discount });
  const solution = await model.solve();
  FOREST.values.forEach((value, k) =>
    expect(solution.at({ state: first + k }).value).toBeCloseTo(value, 4),
  );
}

function expectForestPolicy(line) {
  const [value, ...decisions] = line.split(" ");
  expect([Number(value), ...decisions]).toEqual([
    expect.closeTo(FOREST.values[0], 4),
    "wait",
    "wait",
    "wait",
  ]);
}

const FINDS_MODULES = `from importlib.util import find_spec
assert all(map(find_spec, ["numpy", "scipy", "quantecon"]))`;

describeWith(
  "Python with NumPy, SciPy and QuantEcon",
  [process.env.PYTHON ?? "python3", "-c"],
  FINDS_MODULES,
  (run) => {
    test("they solve the exports to the same values and decisions, and run the page's code", async () => {
      const names = [
        ...(await exportAll("npz", "npz")),
        ...(await exportAll("quantecon", "npz")),
        ...(await exportAll("mat", "mat")),
      ];
      await here.mdpc("export forest.mdp -o forest.npz --format quantecon --sparse");
      const lines = run(`${blocks("python").join("")}
import scipy.io
from quantecon.markov import DiscreteDP, backward_induction
for name in ${JSON.stringify(names)}:
    f = scipy.io.loadmat(name, squeeze_me=True) if name.endswith("mat") else numpy.load(name)
    R = f["R"]
    if "beta" in f:
        Q = f["Q"] if "Q" in f else scipy.sparse.load_npz(name)
        problem = DiscreteDP(R, Q, float(f["beta"]), f["s_indices"], f["a_indices"])
    else:
        if "P" not in f: P = scipy.sparse.load_npz(name).toarray().reshape(R.shape[1], len(R), len(R))
        elif f["P"].ndim == 1: P = numpy.array([matrix.toarray() for matrix in f["P"]])
        else: P = f["P"].transpose(2, 0, 1) if name.endswith("mat") else f["P"]
        assert P.min() >= 0 and abs(P.sum(axis=2) - 1).max() <= 10 * numpy.spacing(1.0)
        problem = DiscreteDP(R, P.transpose(1, 0, 2), float(f["discount"]))
    if "horizon" in f:
        values, policy = (each[0] for each in backward_induction(problem, int(f["horizon"]), f["terminal"]))
    else:
        result = problem.solve()
        values, policy = result.v, result.sigma
    for row in zip(f["states"], f["actions"][policy], values): print(name, *row)`);
      expectForestPolicy(lines[0]);
      await expectSameSolutions(lines, names);
    });

    describe("what they write is imported", () => {
      const SAVED = {
        "plain.npz": "np.savez(name, P=P, R=R, notes=np.array([{}]))",
        "packed.npz": "np.savez_compressed(name, P=np.asfortranarray(P), R=np.asfortranarray(R))",
        "single.npz": 'np.savez(name, P=P.astype("f4"), R=R.astype("i8"))',
        "big-endian.npz": 'np.savez(name, P=P.astype(">f8"), R=R.astype(">i2"))',
        "product.npz": "np.savez(name, Q=P.transpose(1, 0, 2), R=R, beta=0.9)",
        "pairs.npz":
          "np.savez(name, Q=P.reshape(6, 3), R=R.T.ravel(), s_indices=[0, 1, 2] * 2, a_indices=np.repeat([0, 1], 3))",
        "scipy.mat": 'savemat(name, dict(P=P.transpose(1, 2, 0), R=R, about={"by": "me"}))',
        "cells.mat": "savemat(name, dict(P=cells, R=csc_matrix(R * 1.0)), do_compression=True)",
      };
      beforeAll(() => {
        run(`import numpy as np
from scipy.io import savemat
from scipy.sparse import csc_matrix
P, R = np.array(${JSON.stringify(FOREST.P)}), np.array(${JSON.stringify(FOREST.R)})
cells = np.empty(2, dtype=object)
cells[0], cells[1] = map(csc_matrix, P)
${Object.entries(SAVED)
  .map(([name, code]) => `name = "${name}"; ${code}`)
  .join("\n")}`);
      }, 120_000);
      test.each(Object.keys(SAVED))("%s", (name) =>
        expectForest(name, name.endsWith("mat") ? 1 : 0),
      );
    });
  },
);

describeWith("Octave", ["octave-cli", "--norc", "--no-history", "--eval"], "1;", (run) => {
  test("it solves the exports to the same values and decisions", async () => {
    const names = await exportAll("mat", "mat");
    const lines = run(`for name = {${names.map((name) => `"${name}"`)}}
      f = load(name{1}); [S, A] = size(f.R); V = zeros(S, 1); steps = 300;
      if isfield(f, "horizon") V = f.terminal; steps = f.horizon; end
      if iscell(f.P) P = vertcat(f.P{:}); else P = reshape(permute(f.P, [1 3 2]), S * A, S); end
      assert(max(abs(sum(P, 2) - 1)) < 1e-12);
      for step = 1:steps [V, policy] = max(f.R + f.discount * reshape(P * V, S, A), [], 2); end
      for s = 1:S printf("%s %s %s %.15g\\n", name{1}, f.states{s}, f.actions{policy(s)}, V(s)); end
    end`);
    await expectSameSolutions(lines, names);
  });

  test("what it writes is imported", async () => {
    const matrix = (rows) => `[${rows.join(";")}]`;
    run(`P = cat(3, ${FOREST.P.map(matrix)}); R = ${matrix(FOREST.R)}; about.by = "é"; z = 1i;
      save -v7 v7.mat P R about z; save -v6 v6.mat P R about;
      P = single(P); R = int16(R); save -v7 single.mat P R;
      P = {${FOREST.P.map((rows) => `sparse(${matrix(rows)})`)}}; allowed = sparse([true false; true true; true true]);
      save -v7 sparse.mat P R allowed; R = {repmat(R(:, 1), 1, 3), repmat(R(:, 2), 1, 3)}; save -v6 moves.mat P R`);
    for (const name of ["v7", "v6", "single", "sparse", "moves"])
      await expectForest(`${name}.mat`, 1);
  });
});

describeWith("R with jsonlite", ["Rscript", "-e"], "library(jsonlite)", (run) => {
  test("it runs the page's code", () => {
    here.write("page.R", blocks("r")[0]);
    expectForestPolicy(run('source("page.R")')[0]);
  });
});
