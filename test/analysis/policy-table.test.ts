import { describe, expect, test } from "vitest";
import { folder, rewarding } from "../model/support.js";

const source = `state wear in 0..1 points 4
action job in {keep, renew}
action oil in bool
require job == keep or wear > 0
next wear = if job == renew then 0 else wear + 1 / 3
stop when wear == 1
reward profit = 3 - 3 * wear - 2 * (job == renew) - oil
maximize total profit, discount 0.5
start wear = 0`;

const evaluated = (table, command = "evaluate") =>
  folder({ "m.mdp": source, "p.csv": table }).json(`${command} m.mdp --policy p.csv`);

describe.concurrent("a policy table", () => {
  test.each([
    ["with stops and several actions", source, {}],
    ["that changes with time", 'import "std:fire"', {}],
    [
      "whose names are those of its other columns",
      rewarding(
        "value + time",
        "action value in 0..2\nstate time in {4}\nnext time = 4\nstart time = 4",
      ),
      {},
    ],
    [
      "whose labels need care",
      rewarding("gain[a]", 'set A from "a.csv"\nparam gain[A] from "a.csv"\naction a in A'),
      { "a.csv": 'A,gain\n-x,1\n"=1+1, ""so""",2\n' },
    ],
  ])("%s earns the optimum when read back", async (_, model, files) => {
    const { json } = folder({ "m.mdp": model, ...files });
    const { value } = await json("solve m.mdp --out p.csv");
    const { policies, diagnostics } = await json("evaluate m.mdp --policy p.csv");
    expect(diagnostics).toEqual([]);
    expect(Object.values(policies[0].rewards)[0].mean).toBeCloseTo(value, 4);
  });

  const neverRenew = 3 + 2 / 2 + 1 / 4;

  test.each([
    ["typed", "oil,job,wear\nfalse,keep,0.6666667\nfalse,keep,0\nfalse,keep,0.3333333\n"],
    [
      "saved by a spreadsheet",
      "\uFEFFwear;job;oil;note\r\n0;keep;FALSE;\r\n0,333333333;keep;FALSE;x\r\n0,666666667;keep;FALSE;\r\n1;;;\r\n;;;\r\n",
    ],
    [
      "saved by R",
      '"","wear","job","oil"\n"1",0,"keep",FALSE\n"2",0.333333333333333,"keep",FALSE\n"3",0.666666666666667,"keep",FALSE\n"4",1,NA,NA\n',
    ],
  ])("is followed as %s", async (_, table) => {
    for (const command of ["evaluate", "simulate"]) {
      const { policies } = await evaluated(table, command);
      expect(policies[0].rewards.profit.mean).toBeCloseTo(neverRenew, 5);
    }
  });

  test.each([
    ["a misspelt label", "0,kep,false", { line: 2, message: expect.stringContaining("keep") }],
    ["a state that does not exist", "0.5,keep,false", { line: 2 }],
    ["half a decision", "0,keep,", { line: 2, message: expect.stringContaining("oil") }],
    ["two decisions for a state", "0,keep,false\n0,keep,true", { line: 3 }],
    ["a forbidden decision", "0,renew,false", { code: "forbidden-decision" }],
    [
      "no row for a state that is met",
      "0,keep,false",
      { witness: { wear: expect.closeTo(1 / 3) } },
    ],
  ])("with %s is refused", async (_, rows, diagnostic) => {
    expect(await evaluated(`wear,job,oil\n${rows}\n`)).toMatchObject({
      status: 1,
      diagnostics: [diagnostic],
    });
  });
});
