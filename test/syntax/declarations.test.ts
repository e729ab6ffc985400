import { describe, expect, test } from "vitest";
import { textOf } from "../../src/base/diagnostics/source.js";
import { RESERVED_WORDS, TYPE_OF_SPELLING } from "../../src/compiler/syntax/tokens.js";
import { declarationsOf, outline, parsed, standardModels } from "./support.js";

test.each(standardModels)("$path parses", ({ text }) => {
  expect(declarationsOf(text)).not.toEqual([]);
});

test.each([
  ["param p = 1 within 0..1", "(param name=p value=1 within=(range low=0 high=1))"],
  [
    String.raw`param p[S] from "C:\new\#1.csv" else 0`,
    String.raw`(param name=p indices=[(set=(named name=S))] from=(path=C:\new\#1.csv otherwise=0))`,
  ],
  ['set S from "s.csv"', "(set name=S from=s.csv)"],
  ["hidden state x in grid S", "(state name=x set=(named name=S) grid hidden)"],
  ["states where c", "(states condition=c)"],
  ["let f(u, v,) = u", "(let name=f parameters=[u, v] value=u)"],
  ["unknown m ~ d", "(unknown name=m drawn value=d)"],
  ["next x[i in S] = 1", "(next name=x indices=[(name=i set=(named name=S))] value=1)"],
  ["observe y ~ d", "(observe name=y drawn value=d)"],
  ["reward r at end = 1", "(reward name=r atEnd value=1)"],
  ["start x = 1, y ~ d", "(start assignments=[(name=x value=1), (name=y drawn value=d)])"],
  ["start life, x = 1", "(start stage=life assignments=[(name=x value=1)])"],
  ["start life(n: 1)", "(start stage=(call name=life args=[(name=n value=1)]))"],
  ["policy p { growth.a = 1 }", "(policy name=p lines=[(stage=growth name=a value=1)])"],
  [
    "minimize total r, horizon 5, discount d",
    "(objective direction=minimize criterion=(total reward=r horizon=5 discount=d))",
  ],
  ["maximize average r per q", "(objective direction=maximize criterion=(average reward=r per=q))"],
  [
    "subject to total q <= 1, discount d",
    "(constraint criterion=(total reward=q discount=d) operator=<= bound=1)",
  ],
  ["learning active, points 101", "(learning mode=active points=101)"],
  [
    "stage a { stage b { goto a } }",
    "(stage name=a declarations=[(stage name=b declarations=[(goto value=a)])])",
  ],
])("%s", (text, tree) => {
  const [declaration] = declarationsOf(text);
  expect(outline(declaration)).toBe(tree);
  expect(textOf(declaration.span)).toBe(text);
});

describe("layout", () => {
  const model = "let a = 1 + next x - 2\nnext x = a";

  test.each([
    "let a =\n  1 +\n  next x -\n  2\nnext x = a",
    "let a = 1\n+\nnext x\n- 2\nnext x = a",
    "let a = 1 # one\n\n  # two\n  + next x - 2\n\n\nnext x = a\n",
    `\ufeff${model}`,
    model.replace("\n", "\r\n"),
    model.replace("\n", "\r"),
    model.replaceAll(" ", "\t"),
    model.replaceAll(" ", "\u00a0"),
  ])("%j changes nothing", (text) => {
    expect(outline(declarationsOf(text))).toBe(outline(declarationsOf(model)));
  });

  test.each([
    "let a = f\n(x)",
    "let a = x\n[1]",
    "let a = next x\n[1]",
    "random w ~ f(x)\nnodes 3",
  ])("the second line of %j does not continue the first", (text) => {
    expect(parsed(text).diagnostics).toHaveLength(1);
  });

  test.each(["", "\n\n", "# only a comment"])("%j is an empty model", (text) => {
    expect(declarationsOf(text)).toEqual([]);
  });

  test("comments describe the model and the declarations right under them", () => {
    const { file } = parsed(
      "# Ducks.\r\n## Two lines.\r\n\r\n# Far.\n\n# Near,\n#  and long.\nlet a = 1 # Beside.\nlet b = 2",
    );
    expect(file.description).toBe("Ducks.\nTwo lines.");
    expect(file.declarations.map(({ description }) => description)).toEqual([
      "Near,\nand long.",
      undefined,
    ]);
  });
});

describe("keywords", () => {
  const template = `
param @ = 1 within @
set @ = {@}
state @ in 0..@ points @
state x in 0..
@ by 2
action @[@ in @] in @
let f(@) = 1 +
@ * g(@: @) + sum(@ for @ in @ where @)
random @ ~ d(@) nodes @
next @ = next @
reward @ at end =
@
stop when @
require @
maximize total @, discount @
maximize average @ per @
start @ = @,
@ = 1
start @
stage @ {
  goto @
}
policy @ {
@ = x in 0..1
@ = f(x)
@[S] = @
@.@ = x in 0..1
@.@ = 1
}`;
  const reserved: readonly string[] = RESERVED_WORDS;
  const free = [...TYPE_OF_SPELLING.keys()].filter(
    (word) => /^\w/.test(word) && !reserved.includes(word),
  );

  test.each(free)("`%s` is free as a name", (word) => {
    const plain = outline(declarationsOf(template.replaceAll("@", "PLAIN")));
    expect(outline(declarationsOf(template.replaceAll("@", word)))).toBe(
      plain.replaceAll("PLAIN", word),
    );
  });

  test.each(RESERVED_WORDS)("`%s` is reserved", (word) => {
    expect(parsed(`param ${word} = 1`).diagnostics).toMatchObject([
      { message: expect.stringContaining(`\`${word}\` is a reserved word`) },
    ]);
  });
});
