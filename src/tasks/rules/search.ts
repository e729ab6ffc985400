// The search for rules. Rules are added one at a time. Each set is fitted to the losses
// of its decisions, weighted by where it leads, as in Bastani, Pu & Solar-Lezama (2018). It is then
// evaluated exactly, the weights are moved, and it is fitted again; the best of each size is kept.
import { MOST_RULES } from "../../base/values/option-rules.js";
import { Interrupted, type ProgressMonitor } from "../../runtime/context/progress.js";
import { SECOND } from "../../runtime/cost/rates.js";
import { straysBetween } from "./between.js";
import type { Drawing } from "./drawing.js";
import type { Fitter } from "./fit.js";
import { ANYWHERE, type Judge, type Judged } from "./follower.js";
import { countOf, type Lists } from "./list.js";
import type { Setting } from "./problem.js";
import type { Sample } from "./sample.js";
import { wordedLists } from "./wording.js";

/** By default, this many are tried, and one more for each further stage that decides. */
const USUAL_RULES = 6;
/** For each number of rules: the fits that are evaluated, and the nanoseconds that those may take. */
const ROUNDS = { most: 4, work: 1e8 };
/** Where an evaluation takes more nanoseconds than this, there are at most so many. */
const COSTLY = { work: 5e8, tries: 2 };
/** Before that, rules that seem to lose under this share of the value are fitted again while they lose so many times more where they lead. */
const REHEARSALS = { most: 6, promising: 0.1, excess: 1.5 };
/** As a share of the value: a loss beyond the fitted one that is worth following the rules for. */
const ASTRAY = 0.03;
const MOST_REPAIRS = 12;
/** A condition must win this share of what was lost with one rule fewer. */
export const PRICE = 0.005;
/** More rules are worth reading if they win this share of what rules can win, or of the whole value. */
export const WORTH_READING = { ofGain: 0.05, ofValue: 0.005 };
/** As a share of the value: a loss not worth the name. */
export const NEGLIGIBLE = 1e-4;

export interface Found extends Judged {
  lists: Lists;
  /** The loss from the start, with a little of that from anywhere. */
  score: number;
}

/** The counted seconds of evaluating one set of rules. */
export function secondsFor({ work }: Judge): number {
  return work / SECOND;
}

export class Search {
  readonly found: Found[] = [];
  private readonly judged = new Set<string>();
  private price = 0;

  /** The `optimum` is as maximised. */
  constructor(
    private readonly problem: Setting,
    private readonly follower: Judge,
    private readonly sample: Sample,
    private readonly drawing: Drawing | undefined,
    private readonly optimum: number,
    private readonly monitor: ProgressMonitor,
    private workLeft = Infinity,
  ) {}

  private fitters(): Fitter[] {
    return this.sample.fitters(this.price);
  }

  private withoutRules(): Lists {
    return this.fitters().map((fitter) => ({ rules: [], otherwise: fitter.bestChoice() }));
  }

  /** Adds a rule to the stage where that gains most. */
  private grown(lists: Lists): Lists {
    const fitters = this.fitters();
    const grown = fitters.map((fitter, stage) => fitter.grown(lists[stage]));
    const gains = fitters.map(
      (fitter, stage) => fitter.costOf(lists[stage]) - fitter.costOf(grown[stage]),
    );
    const stage = gains.indexOf(Math.max(...gains));
    return lists.with(stage, grown[stage]);
  }

  private refitted(lists: Lists): Lists {
    return this.fitters().map((fitter, stage) => fitter.refitted(lists[stage]));
  }

  private isAllowed(lists: Lists): boolean {
    return this.fitters().every((fitter, stage) => fitter.isAllowed(lists[stage]));
  }

  /** Mends the rules until their decisions are all allowed, if they can be, and evaluates them. */
  private async tried(lists: Lists): Promise<{ lists: Lists; isNew: boolean }> {
    const { problem, follower, sample, judged } = this;
    for (let repair = 0; repair < MOST_REPAIRS; repair++, lists = this.refitted(lists)) {
      await this.monitor.proceed("Fitting rules");
      const key = JSON.stringify(wordedLists(problem.program, lists));

      if (judged.has(key) || !this.isAllowed(lists)) break;
      let strays = straysBetween(problem, lists, sample.rows);
      if (strays.length === 0) {
        this.workLeft -= secondsFor(follower);
        if (this.workLeft < 0) throw new Interrupted();
        const result = await follower.judge(lists);
        if (!result) strays = follower.strays;
        if (strays.length === 0) {
          judged.add(key);
          if (result && result.error < Infinity) this.keep(lists, result);
          return { lists, isNew: true };
        }
      }
      sample.require(strays);
    }
    return { lists, isNew: false };
  }

  private keep(lists: Lists, judged: Judged): void {
    const { value, meanLoss } = judged;
    const score =
      value === undefined
        ? meanLoss
        : (1 - ANYWHERE) * (this.optimum - value) + ANYWHERE * meanLoss;
    this.found.push({ ...judged, lists, score });
  }

  private fittedLoss(lists: Lists): number {
    return this.fitters().reduce((sum, fitter, stage) => sum + fitter.lossOf(lists[stage]), 0);
  }

  /** Adds rules by the fit alone, for as long as each wins this share of what those before it did. */
  private grownUpTo(most: number, share: number): Lists {
    let lists = this.withoutRules();
    const first = this.fittedLoss(lists);
    for (let count = 0; count < most; count++) {
      const loss = this.fittedLoss(lists);
      const isAllowed = this.isAllowed(lists);
      if (isAllowed && loss < NEGLIGIBLE * Math.abs(this.optimum)) break;
      this.price = PRICE * loss;
      const grown = this.grown(lists);
      if (isAllowed && loss - this.fittedLoss(grown) < share * (first - loss)) break;
      lists = grown;
    }
    return lists;
  }

  /** The lists that lose least on their own walks, each fitted also to where the ones before it led. */
  private async rehearsed(most: number, share: number): Promise<Lists> {
    const { drawing } = this;
    let lists = this.grownUpTo(most, share);
    const value = Math.abs(this.optimum);
    if (!drawing?.canRehearse || !(this.fittedLoss(lists) < REHEARSALS.promising * value))
      return lists;
    let best = { lists, loss: Infinity };
    for (let round = 1; ; round++) {
      const fitted = this.fittedLoss(lists);
      const loss = await drawing.rehearse(lists);
      if (loss <= best.loss) best = { lists, loss };
      const fair = REHEARSALS.excess * fitted + WORTH_READING.ofValue * value;
      if (loss <= fair || round === REHEARSALS.most) break;
      // The rule that ends a loop wins so much that the others would not seem worth adding.
      lists = this.grownUpTo(most, 0);
    }
    return best.lists;
  }

  /** Whether the rules just judged have no value, or lose far more than in the sample, which then lacks where they lead. */
  private goesAstray(lists: Lists): boolean {
    const judged = this.found.find((own) => own.lists === lists);
    const fair = REHEARSALS.excess * this.fittedLoss(lists) + ASTRAY * Math.abs(this.optimum);
    return !judged || judged.score > fair;
  }

  /** Where evaluating is costly: one set of rules, and another only if that goes astray. */
  private async tryFew(usual: number, asked?: number): Promise<void> {
    const { drawing, judged } = this;
    let lists = await this.rehearsed(usual, asked === undefined ? WORTH_READING.ofGain : 0);
    for (let count = countOf(lists); count <= (asked ?? MOST_RULES); count++) {
      this.price = PRICE * this.fittedLoss(lists);
      if (countOf(lists) < count) lists = this.grown(lists);
      const tried = await this.tried(lists);
      ({ lists } = tried);
      if (!tried.isNew) continue;
      if (judged.size >= COSTLY.tries || !this.goesAstray(lists)) return;
      if (this.found.length === 0) continue;
      await drawing?.follow(lists, true);
      lists = this.grownUpTo(usual, 0);
      count = countOf(lists) - 1;
    }
  }

  /** Unless a number is `asked` for, it goes on past the usual one while no rules are allowed everywhere. */
  async run(asked?: number): Promise<void> {
    const { problem, follower, found } = this;
    const deciding = problem.program.stages.filter(({ actions }) => actions.length > 0).length;
    const usual = asked ?? Math.min(MOST_RULES, USUAL_RULES + deciding - 1);
    const rounds = Math.max(1, Math.min(ROUNDS.most, Math.floor(ROUNDS.work / follower.work)));
    if (follower.work > COSTLY.work) return this.tryFew(usual, asked);
    let lists = this.withoutRules();
    for (let count = 0; count <= (found.length > 0 ? usual : (asked ?? MOST_RULES)); count++) {
      const before = found.length;
      this.price = PRICE * this.fittedLoss(lists);
      for (let round = 0; round < rounds; round++) {
        if (round > 0) lists = this.refitted(lists);
        if (countOf(lists) < count) lists = this.grown(lists);
        const tried = await this.tried(lists);
        ({ lists } = tried);
        if (!tried.isNew) break;
        if (found.some(({ worst, error }) => worst.loss <= error)) return;
        const goesAstray = this.goesAstray(lists);
        if (rounds > 1 || goesAstray) await this.drawing?.follow(lists, goesAstray);
      }
      lists = found.slice(before).sort((a, b) => a.score - b.score)[0]?.lists ?? lists;
    }
  }
}
