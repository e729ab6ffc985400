// Chooses the lists of a model with `within` that must be solved as a finite one: under `subject to`,
// where beliefs move, and for export. The lists of one kind at a time are doubled, that which moved the
// value most going first. What the last doublings moved it by, together, estimates the error that is left.
import { DiagnosticError } from "../../base/diagnostics/diagnostic.js";
import { type Members, MemberSet, roundMembers } from "../../base/math/member-set.js";
import { isContinuous, type Model, type Part } from "../../compiler/model/model.js";
import type { Compiled, Overrides } from "../../compiler/pipeline.js";
import { situationFrom } from "../../runtime/beliefs/marginals.js";
import type { Host } from "../../runtime/context/host.js";
import { Interrupted, type ProgressMonitor } from "../../runtime/context/progress.js";
import { DEFAULT_ACCURACY } from "../../runtime/continuous/accuracy.js";
import { INSET } from "../../runtime/continuous/axis.js";
import { breakKnots } from "../../runtime/continuous/breaks.js";
import { Program } from "../../runtime/mdp/program.js";
import { answerAt, solveModel } from "../../runtime/planning/solved-model.js";
import type { Bounded } from "../../runtime/solving/solution.js";
import { solvingWork } from "../../runtime/solving/work.js";
import type { Assignments } from "../session/options.js";

/** The gaps of a first list, by how many parts of its kind there are. */
const FIRST_GAPS = { state: [25, 10, 4], action: [10, 4, 2], hidden: [10, 4, 2] };
const FIRST_BELIEF_STEPS = 5;
/** Beyond so many weights, a grid of beliefs is left as it is, or is not made at all. */
const MOST_WEIGHTS = 4;
/** In counted seconds: a doubling is not begun if it would take the work past this, at `GROWTH` times the last. */
const MOST_WORK = 25;
const GROWTH = 4;
/** How many times its counted work a solve under `subject to` takes, as timed on a fishery with a limit. */
const PRICING = 10;
/** Lists stay below this many pairs of a state and a decision. */
const MOST_PAIRS = 2e7;
/** Errors fall with the square of the step at best, so a smaller move than that gives is taken for luck. */
const FASTEST_FALL = 4;
/** At that rate a third of the last move is still to come, and this leaves a margin. */
const LEAST_REST = 0.5;
/** On coarse lists it may be best to do nothing, so a value that has not moved at all is doubted while that is cheap. */
const STUCK = { move: 1e-9, doublings: 5, work: 1 };
/** The share of the accuracy that the solver's own bounds may take. */
const TOLERANCE = 0.1;

type Kind = keyof typeof FIRST_GAPS | "beliefs";
/** How often the lists of each kind have been doubled. */
type Doublings = Partial<Record<Kind, number>>;

export interface ListSettings {
  accuracy?: number;
  at?: Assignments[];
  threads?: number;
  /** In place of the usual most. */
  mostPairs?: number;
}

/** Whether its best policy is found on lists, and not by collocation. */
export function needsLists(model: Model): boolean {
  const { objective, states, unknowns, learning } = model;
  const learns = learning.mode === "active" && unknowns.some(({ prior }) => prior.op === "draw");
  const isSpecial = learns || !!model.counting || states.some(({ unseen }) => unseen);
  return isContinuous(model) && !!objective && (isSpecial || objective.constraints.length > 0);
}

function kindOf({ role, unseen }: Part): keyof typeof FIRST_GAPS {
  return role === "action" ? "action" : unseen ? "hidden" : "state";
}

function doubled(members: Members, times: number): Members {
  return times === 0 ? members : doubled(new MemberSet(members).halved(), times - 1);
}

/** Without points at a jump, the error would fall only as fast as the step. */
function including(members: Members, knots: number[] = []): Members {
  const set = new MemberSet(members);
  const others = knots.filter((knot) => set.contains(knot) === 0);
  return others.length === 0 ? members : [...set.values, ...others].sort((a, b) => a - b);
}

/** A state keeps its upper end, which is often where it starts. */
function inset(members: Members, isBoth: boolean): Members {
  const { values, low, high } = new MemberSet(members);
  const gap = (INSET / 2) * (high - low);
  return Array.from(values, (own) =>
    own === low ? low + gap : own === high && isBoth ? high - gap : own,
  );
}

class Chooser {
  private readonly parts: Part[];
  private readonly breaks: Map<Part, number[]>;
  work = 0;
  lastWork = 0;
  /** Whether the lists keep off the ends, where a formula such as `log(harvest)` has no value. */
  isInset = false;

  constructor(
    private readonly compiled: Compiled,
    private readonly settings: ListSettings,
    private readonly host: Host,
    private readonly monitor: ProgressMonitor,
  ) {
    const { states, actions } = compiled.model;
    // The state that holds an enclosing stage's action shares that action's list.
    const own = states.filter(({ key }) => actions.every((action) => action.key !== key));
    this.parts = [...own, ...actions].filter(({ within }) => within);
    const program = new Program(compiled.definition);
    this.breaks = new Map(
      own.map((part) => [part, part.within ? breakKnots(program, states.indexOf(part)) : []]),
    );
  }

  kinds(): Kind[] {
    const { model, definition } = this.compiled;
    const kinds: Kind[] = [...new Set(this.parts.map(kindOf))];
    if (!model.believed || model.learning.points || kinds.includes("hidden")) return kinds;
    const { size, cases } = new Program(definition).beliefs;
    const moves = model.learning.mode === "active" || cases.hidden.length > 0;
    return moves && size > 1 && size <= MOST_WEIGHTS ? [...kinds, "beliefs"] : kinds;
  }

  overridesFor(doublings: Doublings, error?: number): Overrides {
    const lists = this.parts.map((part): [string, Members] => {
      const kind = kindOf(part);
      const count = this.parts.filter((other) => kindOf(other) === kind).length;
      const gaps = FIRST_GAPS[kind][Math.min(count, FIRST_GAPS[kind].length) - 1];
      const first = roundMembers(part.domain.low, part.domain.high, gaps);
      const members = including(doubled(first, doublings[kind]!), this.breaks.get(part));
      return [part.key, this.isInset ? inset(members, kind === "action") : members];
    });
    const { mode, points } = this.compiled.model.learning;
    const steps = FIRST_BELIEF_STEPS * 2 ** doublings.beliefs!;
    return {
      lists: Object.fromEntries(lists),
      listed: { error },
      learning: { mode, points: steps ? steps + 1 : points },
    };
  }

  /** The values that matter; undefined if the lists are too long. */
  async valuesFor(doublings: Doublings, isFirst: boolean): Promise<Bounded[] | undefined> {
    const { accuracy = DEFAULT_ACCURACY, at = [], threads, mostPairs = MOST_PAIRS } = this.settings;
    const program = new Program(this.compiled.recompile(this.overridesFor(doublings)).definition);
    if (!isFirst && program.stateCount * program.decisionCount > mostPairs) return undefined;
    const asked = at.map((named) => situationFrom(program, named));
    const settings = { threads, tolerance: TOLERANCE * accuracy };
    const solved = await solveModel(program, asked, undefined, this.host, settings, this.monitor);
    this.lastWork = solvingWork(solved.strategy) * (program.equations.constraints ? PRICING : 1);
    this.work += this.lastWork;
    const values = [solved.headline ?? [], asked.map((own) => answerAt(solved, own))].flat();
    if (values.length > 0) return values;
    const { x, weights } = solved.main;
    for (const slot of program.stageAt(x).states.filter((own) => program.slots[own].grid))
      x[slot] = (program.slots[slot].domain.low + program.slots[slot].domain.high) / 2;
    return [answerAt(solved, { x, weights })];
  }
}

/** The largest share by which a value moved. */
function moveBetween(before: Bounded[], after: Bounded[]): number {
  const usual = Math.max(...after.map(({ value }) => Math.abs(value)));
  const moves = after.map(({ value, lower, upper }, k) => {
    const gap = Math.abs(value - before[k].value);
    // A move that the solver's bounds explain is none, where those cannot tell the value from 0.
    if (lower <= 0 && upper >= 0 && gap <= upper - lower) return 0;
    return gap / Math.max(Math.abs(value), 1e-3 * usual);
  });
  return Math.max(...moves.map((move) => move || 0));
}

/** What to compile the model with. It says how large the error is thought to be, as a share of a value. */
export async function chooseLists(
  compiled: Compiled,
  settings: ListSettings,
  { host, monitor }: { host: Host; monitor: ProgressMonitor },
): Promise<Overrides> {
  const { accuracy = DEFAULT_ACCURACY } = settings;
  const chooser = new Chooser(compiled, settings, host, monitor);
  const kinds = chooser.kinds();
  let doublings: Doublings = Object.fromEntries(kinds.map((kind) => [kind, 0]));
  const moves = new Map(kinds.map((kind) => [kind, [] as number[]]));
  // A move says little once the other kinds have moved the value much since.
  const drifts = new Map(kinds.map((kind) => [kind, 0]));
  const seen = (kind: Kind): number => {
    const [last = Infinity, earlier = Infinity] = moves.get(kind)!.toReversed();
    // If the moves go on falling as they did, this share of the last is still to come.
    const rest = last < earlier / 2 && earlier < Infinity ? last / (earlier - last) : 1;
    return Math.max(last, earlier / FASTEST_FALL) * Math.max(rest, LEAST_REST);
  };
  const errorOf = (kind: Kind): number => {
    const isStuck = seen(kind) < STUCK.move && moves.get(kind)!.length < STUCK.doublings;
    const isRest = kinds.every((own) => seen(own) <= accuracy);
    const isDoubted = (isStuck && chooser.work < STUCK.work) || drifts.get(kind)! > accuracy;
    return isRest && isDoubted ? Infinity : seen(kind);
  };
  // A model may have no solution on short lists, as where none of their decisions keeps a limit.
  const attempt = (own: Doublings, isFirst = false): Promise<Bounded[] | undefined> =>
    chooser.valuesFor(own, isFirst).catch((thrown: unknown) => {
      if (thrown instanceof DiagnosticError || thrown instanceof Interrupted) return undefined;
      throw thrown;
    });
  const eitherWay = async (isFirst?: boolean): Promise<Bounded[] | undefined> => {
    for (chooser.isInset of [false, true]) {
      const found = await attempt(doublings, isFirst);
      if (found) return found;
    }
    return undefined;
  };
  let values = await eitherWay(true);
  for (let tries = 0; !values && tries < 2; tries++) {
    doublings = Object.fromEntries(kinds.map((kind) => [kind, doublings[kind]! + 1]));
    values = await eitherWay();
  }
  if (!values) return { listed: {} };

  const open = new Set(kinds);
  const total = (): number => kinds.reduce((sum, kind) => sum + errorOf(kind), 0);
  while (
    total() > accuracy &&
    open.size > 0 &&
    chooser.work + GROWTH * chooser.lastWork < MOST_WORK &&
    !monitor.expired
  ) {
    const [kind] = [...open].sort(
      (a, b) => errorOf(b) - errorOf(a) || moves.get(a)!.length - moves.get(b)!.length,
    );
    if (errorOf(kind) < total() / (4 * kinds.length) && total() < Infinity) break;
    const finer = { ...doublings, [kind]: doublings[kind]! + 1 };
    const next = await attempt(finer);
    if (next) {
      const move = moveBetween(values, next);
      moves.get(kind)!.push(move);
      for (const own of kinds) drifts.set(own, own === kind ? 0 : drifts.get(own)! + move);
      [doublings, values] = [finer, next];
    } else open.delete(kind);
  }
  // Where a kind could be doubled only once, that move is all there is to go by.
  const known = (kind: Kind): number =>
    moves.get(kind)!.length === 1 ? Math.max(moves.get(kind)![0], accuracy) : seen(kind);
  const error = kinds.reduce((sum, kind) => sum + known(kind), 0);
  return chooser.overridesFor(doublings, Math.min(error, 1));
}
