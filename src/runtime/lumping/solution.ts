// A solution on counts, which answers for the model's own states and decisions.
import { fail } from "../../base/diagnostics/diagnostic.js";
import { option } from "../../base/diagnostics/spelling.js";
import { roughCount } from "../../base/diagnostics/wording.js";
import { codeOf, decisionIn, isTiedIn, STOPPED } from "../../base/values/decision-code.js";
import { refuse } from "../mdp/too-large.js";
import { MOST_NUMBERS } from "../mdp/decision-numbers.js";
import type { Point } from "../mdp/definition.js";
import { forEachDecision } from "../mdp/formulas.js";
import { Odometer } from "../mdp/odometer.js";
import type { Program } from "../mdp/program.js";
import type { Frame } from "../solvers/horizon.js";
import type { Answer, Bounded } from "../solving/solution.js";
import { type Option, type Side, type SolutionData, TabularSolution } from "../solving/tabular.js";
import { LumpedMdp } from "./lumped-mdp.js";
import { Parts } from "./parts.js";

/** A table of all the model's own states takes a few microseconds and 16 bytes for each. */
const MOST_TABULATED = 2 ** 27;
/** Of more decisions than this, an answer lists one for each set that differ only in which like parts they take. */
const MOST_CHOICES = 2 ** 13;

export class LumpedSolution extends TabularSolution {
  override readonly lumped: TabularSolution;
  private readonly tabulated = new Map<Frame, Frame>();
  private knownStates?: Int32Array;

  constructor(
    readonly mdp: LumpedMdp,
    lumped: SolutionData,
  ) {
    const { program } = mdp.parts;
    const gains = typeof lumped.gains === "number" ? lumped.gains : undefined;
    super(program, {
      ...lumped,
      numbering: { order: program.states },
      frames: new Map(),
      gains,
      lumped,
    });
    this.lumped = new TabularSolution(mdp.program, lumped);
  }

  /** Writes the solution out for every state of the model, when it is first asked for. */
  override frameAt(time: number): Frame | undefined {
    const frame = this.lumped.frameAt(time);
    if (frame && !this.tabulated.has(frame)) this.tabulated.set(frame, this.tabulate(frame));
    return frame && this.tabulated.get(frame);
  }

  /** By state of the model, the state that counts it. */
  private get lumpedStates(): Int32Array {
    if (this.knownStates) return this.knownStates;
    const { program, mdp, lumped, space } = this;
    if (space.size > MOST_TABULATED)
      fail(
        "too-large",
        `The model is solved on counts, and this needs a table of all its ${roughCount(space.size)} states. Ask about single states with ${option("at")}, or simulate it.`,
      );
    const x = program.point();
    const odometer = new Odometer(program, program.states, x);
    const states = new Int32Array(space.size);
    for (let state = 0; state < space.size; state++, odometer.advance())
      states[state] = lumped.space.indexAt(mdp.pointOf(x));
    return (this.knownStates = states);
  }

  private tabulate(frame: Frame): Frame {
    const { program, mdp, lumped, lumpedStates } = this;
    const [x, point] = [program.point(), mdp.program.point()];
    const odometer = new Odometer(program, program.states, x);
    const nextCode = (state: number): number => {
      lumped.space.assign(point, state);
      const code = this.codeAt(x, point, frame.codes![state]);
      odometer.advance();
      return code;
    };
    const [values, lower, upper] = [frame.values, frame.lower, frame.upper].map(
      (own) => own && new Float64Array(lumpedStates).map((state) => own[state]),
    );
    let codes: Frame["codes"];
    return {
      ...{ values, lower, upper },
      // They take far longer than the values, and are often not read.
      get codes() {
        return (codes ??= frame.codes && lumpedStates.map(nextCode));
      },
    };
  }

  /** The code at one of the model's states, from the code at the state that counts it. */
  codeAt(x: Point, point: Point, code: number): number {
    if (code === STOPPED) return STOPPED;
    const decision = this.lifted(x, point, decisionIn(code));
    if (decision >= MOST_NUMBERS) refuse(this.program, "its decisions are too many for a table");
    return codeOf(decision, isTiedIn(code) || this.mdp.placementAt(point)!.isShared);
  }

  private lifted(x: Point, point: Point, decision: number): number {
    this.mdp.program.decide(point, decision);
    this.mdp.decideAs(x, point);
    return this.program.decisionAt(x);
  }

  override storedBounds(state: number, time: number): Bounded {
    return this.lumped.storedBounds(this.lumpedStates[state], time);
  }

  override storedValue(state: number, time: number, side?: Side): number {
    return this.lumped.storedValue(this.lumpedStates[state], time, side);
  }

  override valueAt(x: Point, side?: Side): number {
    return this.lumped.valueAt(this.mdp.pointOf(x), side);
  }

  override valueFromStart(side?: Side): number {
    return this.lumped.valueFromStart(side);
  }

  override headline(): Bounded | undefined {
    return this.lumped.headline();
  }

  override decide(x: Point): number {
    const point = this.mdp.pointOf(x);
    return this.lifted(x, point, this.lumped.decide(point));
  }

  /** Two decisions in one state have the same key if they differ only in which like parts they take. */
  private keyAt(x: Point): string {
    const { parts } = this.mdp;
    const { groups, pointers, sharedActions, all } = parts;
    const roles = groups.map((group) =>
      group.parts.map((part) => parts.roleOf(x, part, group)).sort(),
    );
    const idle = pointers.map((slot, k) =>
      all.some(({ codes }) => codes[k] === x[slot]) ? "" : x[slot],
    );
    return [...roles, ...idle, ...sharedActions.map((slot) => x[slot])].join(";");
  }

  /** Calls `visit` with `x` set to the first decision of each allowed placement. */
  private forEachPlacement(x: Point, visit: (place: number) => void): void {
    const { mdp } = this;
    const [point, ranked] = [mdp.pointOf(x), mdp.parts.ranked(x)];
    let place = 0;
    forEachDecision(mdp.program, point, () => {
      mdp.decideAs(x, point, ranked);
      visit(place++);
    });
  }

  /** Calls `visit` with `x` set to each allowed decision, and the place of its placement among the allowed. */
  private forEachOwn(
    x: Point,
    visit: (place: number, decision: number) => void,
    among?: number[],
  ): void {
    const places = new Map<string, number>();
    this.forEachPlacement(x, (place) => places.set(this.keyAt(x), place));
    forEachDecision(
      this.program,
      x,
      (decision) => visit(places.get(this.keyAt(x))!, decision),
      among,
    );
  }

  override options(x: Point, among?: number[], side?: Side): Option[] {
    const lumped = this.lumped.options(this.mdp.pointOf(x), undefined, side);
    const options: Option[] = [];
    this.forEachOwn(
      x,
      (place, decision) => {
        options.push({ ...lumped[place], decision });
      },
      among,
    );
    return options;
  }

  override answer(given: Point): Answer {
    const { program, mdp } = this;
    const [x, point] = [given.slice(), mdp.pointOf(given)];
    const lumped = this.lumped.answer(point);
    const state = program.show(x, program.states);
    if (!lumped.action) return { ...lumped, state };
    const choices: Answer["choices"] = [];
    const add = (place: number): void => {
      choices.push({ ...lumped.choices[place], action: program.show(x, program.actions) });
    };
    const listed = program.decisionsIn(x).listedAt(x, MOST_CHOICES * program.actions.length * 4);
    if (listed && listed.length <= MOST_CHOICES) this.forEachOwn(x, add);
    else this.forEachPlacement(x, add);
    mdp.program.decide(point, this.lumped.decide(point));
    mdp.decideAs(x, point);
    const tied = lumped.tied || mdp.placementAt(point)!.isShared;
    return { ...lumped, state, action: program.show(x, program.actions), tied, choices };
  }
}

/** The solution that some data are, whether they are by the model's own states or by counts. */
export function tabularOf(program: Program, data: SolutionData): TabularSolution {
  return data.lumped
    ? new LumpedSolution(LumpedMdp.of(new Parts(program))!, data.lumped)
    : new TabularSolution(program, data);
}
