import { compileSource } from "../../src/compiler/pipeline.js";
import { files } from "../../src/host/files.js";
import { machine } from "../../src/host/machine.js";
import { atlasOf } from "../../src/report/atlas.js";
import { cellAt } from "../../src/report/sheet.js";
import { Program } from "../../src/runtime/mdp/program.js";
import { solveModel } from "../../src/runtime/planning/solved-model.js";
import { ProgressMonitor } from "../../src/runtime/context/progress.js";

export async function compiled(text, overrides = {}) {
  const { model, definition } = await compileSource({ path: "m.mdp", text }, files, overrides);
  return { model, program: new Program(definition) };
}

export async function atlas(text, options = {}) {
  const { model, program } = await compiled(text);
  const solved = await solveModel(
    program,
    [],
    undefined,
    machine,
    { threads: 1 },
    new ProgressMonitor(),
  );
  return atlasOf(model, solved, { seconds: Infinity, ...options });
}

/** A cell, by the label of each dimension in turn. */
export function read(sheet, ...labels) {
  const at = sheet.dimensions.map((own, k) => own.labels.indexOf(String(labels[k])));
  if (at.includes(-1)) throw new Error(`No cell at ${labels}`);
  const [code, value] = [sheet.codes, sheet.values].map((all) => all[cellAt(sheet, at)]);
  const action = sheet.decisions[code >> 1]?.map((own, k) => sheet.actions[k].labels[own]);
  return { code, value, action: action?.join() };
}

/** The risky arm pays 3 with a chance of 0.2 or 0.8, so it is better once `good` has weight 1/2. */
export const BANDIT = `
  unknown arm ~ categorical {bad: 0.7, good: 0.3}
  action pull in {safe, risky}
  random won ~ bernoulli(if arm == good then 0.8 else 0.2)
  observe paid = pull == risky and won
  reward money = if pull == safe then 1.5 else 3 * won
  maximize total money, discount 0.5
  learning passive
  state day in bool
  next day = not day
  start day = true`;

export const HOSTILE = [
  "</script><img src=x onerror=alert(1)>",
  `'"]);alert(2);//\\`,
  "toLocaleString",
  "a.b[0] & <b>${c}</b>",
];

/** A model whose comments, labels and names would do harm if they were taken for anything but text. */
export const hostileFiles = {
  "kinds.csv": `Kind\n${HOSTILE.map((label) => `"${label.replaceAll('"', '""')}"`).join("\n")}\n`,
  "hostile.mdp": `# <script>alert(3)</script><!-- about

set Kind from "kinds.csv"
# <img src=x onerror=alert(4)>
param toString[Kind] = [1, 2, 3, 4]
# <a href="http://localhost/">datum</a>
state datum in Kind
state constructor in bool
action __proto__ in Kind
unknown valueOf ~ choice(Kind)
observe hint = valueOf == datum
next datum ~ choice(Kind)
next constructor = not constructor
reward hasOwnProperty = (__proto__ == datum) * toString[datum]
maximize total hasOwnProperty, horizon 3
learning passive
start datum ~ choice(Kind), constructor = true
policy prototype { __proto__ = datum }`,
};

export const FADING = `
  param level = 10
  state age in 1..3
  hidden state gift in {-2, 2}
  observe yield ~ normal(mean: level - age + gift, sd: 1)
  next age = min(age + 1, 3)
  next gift = gift
  start age = 1, gift ~ choice({-2, 2})`;
/** The poor animal is culled after its first record. */
export const CULLED = "animal,age,yield\na,1,11.5\na,2,10\na,3,9\nb,1,6.5\n";

/** Two states read one continuous draw, so what is seen has no likelihood. */
export const MURKY = `
  unknown yield ~ categorical {1: 0.5, 2: 0.5}
  stage sow {
    action sown in bool
    random rain ~ uniform(min: 0, max: 1) nodes 2
    goto reap(grain: sown * yield * rain, straw: yield * rain ^ 2)
  }
  stage reap {
    state grain in grid 0..2 by 1
    state straw in grid 0..2 by 1
    reward food = grain + straw
    goto sow
  }
  maximize total food, discount 0.5
  learning passive
  start sow`;
