// The functions and distributions of R, JAGS and spreadsheets, and how each is written here.
import type { Fix } from "../../base/diagnostics/diagnostic.js";
import { type Span, textOf } from "../../base/diagnostics/source.js";
import { type Advice, writing } from "../syntax/advice.js";
import type { Expression, ExpressionOf } from "../syntax/tree.js";
import { DISTRIBUTIONS } from "./builtins.js";

type Call = ExpressionOf<"call">;

/**
 * Some names, their arguments in order, and the spelling here. An argument may have other names
 * after `|`, and a default after `=`. One marked `!` is read differently by different tools, so it
 * counts only if it is named, or is 1. An `n` that the spelling leaves out must be 1. In the
 * spelling, `($x)` has its brackets only where they are needed.
 */
type Translation = [names: string, parameters: string, spelling: string];

const NORMAL = "normal(mean: $mean, sd: $sd)";
const LOGNORMAL = "lognormal(meanlog: $meanlog, sdlog: $sdlog)";
const BINOMIAL = "binomial(size: $size, prob: $prob)";

const DRAWS: Translation[] = [
  ["normal", "mean|mu sd|sigma", NORMAL],
  ["rnorm", "n mean=0 sd=1", NORMAL],
  ["dnorm", "mean|mu sd!", NORMAL],
  ["lognormal", "meanlog sdlog", LOGNORMAL],
  ["rlnorm", "n meanlog=0 sdlog=1", LOGNORMAL],
  ["dlnorm", "meanlog sdlog!", LOGNORMAL],
  ["binomial", "size|n prob|p", BINOMIAL],
  ["rbinom", "n size prob", BINOMIAL],
  ["dbin", "prob size", BINOMIAL],
  ["dbinom", "size! prob!", BINOMIAL],
  ["multinomial", "size|n prob|p", "multinomial(size: $size, prob: $prob)"],
  ["dbern", "prob", "bernoulli($prob)"],
  ["poisson dpois", "lambda", "poisson($lambda)"],
  ["rpois", "n lambda", "poisson($lambda)"],

  ["uniform dunif", "min max", "uniform(min: $min, max: $max)"],
  ["runif", "n min=0 max=1", "uniform(min: $min, max: $max)"],
  ["beta dbeta", "shape1 shape2", "beta(shape1: $shape1, shape2: $shape2)"],
  ["rbeta", "n shape1 shape2", "beta(shape1: $shape1, shape2: $shape2)"],
  ["gamma dgamma", "shape rate", "gamma(shape: $shape, rate: $rate)"],
  ["rgamma", "n shape rate=1", "gamma(shape: $shape, rate: $rate)"],
  ["exponential dexp", "rate", "gamma(shape: 1, rate: $rate)"],
  ["rexp", "n rate=1", "gamma(shape: 1, rate: $rate)"],
];

const FUNCTIONS: Translation[] = [
  ["ifelse IF", "test yes no", "if $test then $yes else $no"],
  ["AND", "a b", "($a) and ($b)"],
  ["OR", "a b", "($a) or ($b)"],
  ["NOT", "a", "not ($a)"],
  ["pow power POWER", "a b", "($a) ^ ($b)"],
  ["ceiling", "x", "ceil($x)"],
  ["ln LN", "x", "log($x)"],

  ["log2", "x", "log($x) / log(2)"],
  ["log1p", "x", "log(1 + ($x))"],
  ["expm1", "x", "exp($x) - 1"],
  ["tan", "x", "sin($x) / cos($x)"],
  ["sign", "x", "(($x) > 0) - (($x) < 0)"],
  ["pmin", "a b", "min($a, $b)"],
  ["pmax", "a b", "max($a, $b)"],
  ["plogis ilogit inv_logit invlogit expit", "x", "logistic($x)"],
  ["qlogis", "p", "logit($p)"],
  ["step", "x", "($x) >= 0"],
  ["equals", "a b", "($a) == ($b)"],

  ["pnorm phi", "q mean=0 sd!=1", `cdf(${NORMAL}, $q)`],
  ["qnorm probit", "p mean=0 sd!=1", `quantile(${NORMAL}, $p)`],
];

const PRECISION =
  "R's last argument is that standard deviation, but JAGS's is a precision `tau`, for which write `1 / sqrt(tau)`.";

/** Said after the spelling, or in place of one. */
const REMARKS: [names: string, remark: string][] = [
  ["dnorm dlnorm pnorm qnorm", PRECISION],
  ["dbinom", "R and JAGS give these two in different orders."],
  ["LOG", "Here, write `log10` for a spreadsheet's `LOG`, and `log` for the natural logarithm."],
  ["switch", "Here, write `match x {a: 1, b: 2}`."],
  ["prod", "Here, write `product(e for i in SET)`."],
  ["approx", "Here, write `interpolate(x, [x1, …], [y1, …])`."],
  ["seq", "Here, write a set, as in `0..1 by 0.1`."],
  ["rep", "Here, one value serves for every element, as in `param cost[Patch] = 1`."],
  ["c", "Here, write a set as `{1, 2}`, and an indexed parameter's values as `[1, 2]`."],
  ["matrix", "Here, write a list of rows, as in `param p[S, S] = [[1, 0], [0, 1]]`."],
  ["sample", "Here, draw with `random w ~ choice(SET)`, and use `w`."],
  ["dcat", "Here, write `categorical {k: p[k] for k in SET}`."],
  ["dmulti rmultinom", "Here, write `multinomial(size: …, prob: …)`."],
  ["rnbinom", "Here, draw with `random w ~ negbinomial(mean: …, size: …)`, and use `w`."],
  ["dnegbin", "Here, write `negbinomial(mean: r * (1 - p) / p, size: r)` for `dnegbin(p, r)`."],
  ["trunc", "Here, write `floor(x)` to round down, or `ceil(x)` to round up."],
  ["asin acos atan sinh cosh tanh", "The only trigonometric functions are `sin` and `cos`."],
];

function rowFor<Row extends [string, ...string[]]>(rows: Row[], name: string): Row | undefined {
  return rows.find(([names]) => names.split(" ").includes(name));
}

/** Matches arguments as R does: by name, and then the rest in order. Undefined if they do not fit. */
function matched({ args }: Call, parameters: string): Map<string, Expression | string> | undefined {
  const values = new Map<string, Expression | string>();
  const left = [...args];
  for (const parameter of parameters.split(" ")) {
    const [names, fallback] = parameter.replace("!", "").split("=");
    const named = left.findIndex(({ name }) => names.split("|").includes(name?.text ?? ""));
    const at = named >= 0 ? named : left.findIndex(({ name }) => !name);
    const value = at >= 0 ? left.splice(at, 1)[0].value : fallback;
    const mustBeOne = names === "n" || (parameter.includes("!") && named < 0);
    if (!value || (mustBeOne && typeof value !== "string" && textOf(value.span) !== "1"))
      return undefined;
    values.set(names.split("|")[0], value);
  }
  return left.length === 0 ? values : undefined;
}

/** Whether no operator on either side could take a part of what is put here. */
function standsAlone({ source: { text }, start, end }: Span): boolean {
  const operator = /(?:\s|#.*)*([-+*/^<>=!.]|(and|or|in)\b)/y;
  operator.lastIndex = end;
  const before = text.slice(0, start).trimEnd().slice(-8);
  return /([^<>=!]=|[~(,:[]|\b(else|if|require|when))$/.test(before) && !operator.test(text);
}

/** Tools order a binomial's arguments differently, but a fraction can only be its probability. */
function binomialOrder({ args }: Call): string | undefined {
  const isChance = ({ name, value }: Call["args"][number]): boolean =>
    !name && /^0?\.\d+$/.test(textOf(value.span));
  return args.length === 2 ? ["prob size", "size prob"][args.findIndex(isChance)] : undefined;
}

function translated(call: Call, [, parameters, spelling]: Translation): Fix | undefined {
  const isOpen = /^(binomial|dbinom)$/.test(call.name.text);
  const values = matched(call, (isOpen && binomialOrder(call)) || parameters);
  if (!values || textOf(call.span).includes("#")) return undefined;
  const filled = spelling.replace(/(?<!\w)\(\$(\w+)\)|\$(\w+)/g, (_, bracketed, bare) => {
    const value = values.get(bracketed ?? bare)!;
    if (typeof value === "string") return value;
    const isTight = /^(number|name|index|call)$/.test(value.kind);
    return bare || isTight ? textOf(value.span) : `(${textOf(value.span)})`;
  });
  const isCall = /^\w+\(/.test(spelling) && !/\) [-/]/.test(spelling);
  const text = isCall || standsAlone(call.span) ? filled : `(${filled})`;
  const rule = call.rule ? ` ${textOf(call.rule.span)}` : "";
  return writing(shapeOf(spelling), { span: call.span, text: text + rule });
}

function shapeOf(spelling: string): string {
  if (spelling.startsWith("if")) return "if c then a else b";
  return spelling
    .replace(/(?<!\w)\(\$(\w+)\)/g, "$1")
    .replace(/: \$\w+/g, ": …")
    .replaceAll("$", "");
}

/** R's `c(1, 2)` and `c(a = 1, b = 2)`, as a declaration's values. */
function listFor({ args, span }: Call): Fix | undefined {
  const named = args.filter(({ name }) => name).length;
  if ((named > 0 && named < args.length) || !standsAlone(span)) return undefined;
  const [open, close] = named > 0 ? "{}" : "[]";
  const text = textOf(span)
    .replace(/^c\s*\(/, open)
    .replace(/\)$/, close);
  return writing(`${open}…${close}`, { span, text });
}

/** For a call of a name that is neither declared nor built in. */
export function adviceOnForeignCall(call: Call, isDrawn: boolean): Advice | undefined {
  const { text } = call.name;
  const draw = rowFor(DRAWS, text);
  const translation = draw ?? rowFor(FUNCTIONS, text);
  const remark = rowFor(REMARKS, text)?.[1];
  if (!translation && !remark) return undefined;
  const sentences = [`\`${text}\` is not ${isDrawn ? "a distribution" : "a function"}.`];
  const shape = translation && shapeOf(translation[2]);
  const isMisplaced = draw && !isDrawn;
  if (isMisplaced) sentences.push(`Here, draw with \`random w ~ ${shape}\`, and use \`w\`.`);
  else if (shape) sentences.push(`Here, write \`${shape}\`.`);
  const fix =
    text === "c"
      ? listFor(call)
      : translation && !isMisplaced
        ? translated(call, translation)
        : undefined;
  return { message: [...sentences, ...(remark ? [remark] : [])].join(" "), fix };
}

/** Names the arguments of a built-in distribution, unless the last looks like a variance or a precision. */
export function fixForArguments(call: Call): Fix | undefined {
  const translation = rowFor(DRAWS, call.name.text);
  const spread = call.name.text.endsWith("normal") ? call.args.at(-1) : undefined;
  const isDoubtful =
    spread &&
    !spread.name &&
    /^(?!sqrt).*(var|tau|prec|\^ *-?2$|^s\w*2$)/is.test(textOf(spread.value.span));
  return translation && !isDoubtful ? translated(call, translation) : undefined;
}

/** A built-in distribution, or one of R's random draws. R's and JAGS's `d…` may be a density. */
export function isDistribution(value: Expression): boolean {
  if (value.kind !== "call") return value.kind === "choice" || value.kind === "categorical";
  const { text } = value.name;
  return DISTRIBUTIONS.has(text) || (text.startsWith("r") && rowFor(DRAWS, text) !== undefined);
}
