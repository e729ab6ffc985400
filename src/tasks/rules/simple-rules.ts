// A few plain rules that lose little. Rules are added one at a time. Each set is fitted to the losses
// of its decisions, weighted by where it leads, as in Bastani, Pu & Solar-Lezama (2018). It is then
// evaluated exactly, the weights are moved, and it is fitted again; the best of each size is kept.
import { fail, type Witness } from "../../base/diagnostics/diagnostic.js";
import { callOf } from "../../base/diagnostics/spelling.js";
import { MOST_RULES } from "../../base/values/option-rules.js";
import type { Weights } from "../../runtime/mdp/belief-space.js";
import { Refusal } from "../../runtime/mdp/fault.js";
import type { Engine } from "../../runtime/engines/backup.js";
import type { Host } from "../../runtime/context/host.js";
import type { Program } from "../../runtime/mdp/program.js";
import type { Solution } from "../../runtime/solving/solution.js";
import {
  DEFAULT_TOLERANCE,
  hasFreeUnknowns,
  openEngine,
  type SolveSettings,
} from "../../runtime/solving/solve.js";
import type { Checked, CheckSettings } from "../../runtime/checking/checked.js";
import { type CheckedModel, solveChecked } from "../../runtime/checking/solve.js";
import type { SolvedModel } from "../../runtime/planning/solved-model.js";
import { SECOND } from "../../runtime/cost/rates.js";
import { Interrupted, type ProgressMonitor } from "../../runtime/context/progress.js";
import { straysBetween } from "./between.js";
import { ContinuousJudge } from "./continuous.js";
import type { Fitter } from "./fit.js";
import { ANYWHERE, Follower, type Judge, type Judged } from "./follower.js";
import { conditionsIn, countOf, type Lists } from "./list.js";
import { isWhole, Problem, Setting } from "./problem.js";
import { Drawing } from "./drawing.js";
import type { Sample } from "./sample.js";
import { policyBlock, type WordedList, wordedLists } from "./wording.js";
import { requireSupport } from "../../runtime/mdp/supports.js";
import type { RuleSubject } from "./features.js";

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
const PRICE = 0.005;
/** More rules are worth reading if they win this share of what rules can win, or of the whole value. */
const WORTH_READING = { ofGain: 0.05, ofValue: 0.005 };
/** As a share of the value: a loss not worth the name. */
const NEGLIGIBLE = 1e-4;

export interface RuleSettings extends SolveSettings, CheckSettings {
  /** The most rules to give. By default, the fewest that do nearly as well as any. */
  rules?: number;
  /** In counted seconds: the most for evaluating rules, after which the search ends with what it has. */
  work?: number;
  /** In place of the priors. */
  weights?: Weights;
  /** Used if it has the values of all states and times. */
  solved?: SolvedModel;
}

export interface RuleSet {
  count: number;
  /** From the start, if there is one. */
  value: number | null;
  loss: number | null;
  worst: { loss: number; state: Witness; isEverywhere: boolean };
  /** How far the solvers' bounds let a loss be off. A smaller loss is given as 0. */
  accuracy: number;
  lists: WordedList[];
  /** To paste into the model; null if it would need a label that the language cannot spell. */
  policy: string | null;
}

export interface SimpleRules {
  converged: boolean;
  optimum: number | null;
  planning: boolean;
  covers: Solution["covers"];
  chosen: RuleSet;
  /** Each does better than the one before. */
  bySize: RuleSet[];
}

interface Found extends Judged {
  lists: Lists;
  /** The loss from the start, with a little of that from anywhere. */
  score: number;
}

/** The counted seconds of evaluating one set of rules. */
function secondsFor({ work }: Judge): number {
  return work / SECOND;
}

class Search {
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
      if (loss < NEGLIGIBLE * Math.abs(this.optimum) && this.isAllowed(lists)) break;
      this.price = PRICE * loss;
      const grown = this.grown(lists);
      if (this.isAllowed(lists) && loss - this.fittedLoss(grown) < share * (first - loss)) break;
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

/** The best of each size, as long as it beats the smaller ones by more than it could be off. */
function frontier(found: Found[]): Found[] {
  const kept: Found[] = [];
  for (let count = 0; count <= MOST_RULES; count++) {
    const last = kept[kept.length - 1]?.score;
    const priced = ({ score, lists }: Found): number =>
      score + PRICE * (last ?? score) * conditionsIn(lists).length;
    const [best] = found
      .filter(({ lists }) => countOf(lists) === count)
      .sort((a, b) => priced(a) - priced(b));
    if (best && !(best.score >= last - ANYWHERE * best.error)) kept.push(best);
  }
  return kept;
}

function plainest(kept: Found[], optimum: number): Found {
  const best = kept[kept.length - 1];
  const slack = Math.min(
    WORTH_READING.ofGain * (kept[0].score - best.score),
    WORTH_READING.ofValue * Math.abs(optimum),
  );
  return kept.find(
    ({ score, error }) =>
      score <= Math.max(best.score + slack, NEGLIGIBLE * Math.abs(optimum)) + error,
  )!;
}

export async function simpleRules(
  compiled: RuleSubject,
  program: Program,
  host: Host,
  settings: RuleSettings,
  monitor: ProgressMonitor,
): Promise<{ rules: SimpleRules; lists: Lists; check?: Checked }> {
  const { weights, rules, tolerance = DEFAULT_TOLERANCE } = settings;
  requireSupport(program, "rules", { priors: weights });
  const solved: SolvedModel & Partial<CheckedModel> =
    settings.solved && isWhole(settings.solved)
      ? settings.solved
      : await solveChecked(
          program,
          [],
          weights,
          host,
          { ...settings, times: "all", onGrid: true },
          monitor,
        ).catch((thrown) => {
          if (
            thrown instanceof Refusal &&
            thrown.diagnostics[0].code === "too-large" &&
            program.plan.beliefs
          )
            thrown.diagnostics[0].message += `\nRules are evaluated on a grid of beliefs. \`solve\` and ${callOf("explain", "at")} may do without one.`;
          throw thrown;
        });
  const { continuous } = solved.strategy;
  const problem = continuous ? new Setting(solved, weights) : new Problem(solved, weights);
  const { starts } = problem;
  const optimum = program.sign * (solved.headline?.value ?? NaN);
  let engine: Engine | undefined;
  const prepared = async (): Promise<[Judge, Sample, Drawing | undefined]> => {
    if (!(problem instanceof Problem)) {
      const judge = new ContinuousJudge(problem, continuous!, monitor);
      return [judge, judge.sample(compiled), undefined];
    }
    const { program: solvedProgram, data } = problem.solution;
    const kind = data.algorithms?.includes("branch and bound") ? undefined : data.engine;
    engine = await openEngine(solvedProgram, host, { ...settings, engine: kind }, monitor);
    const follower = new Follower(problem, engine, tolerance, monitor);
    // Sampling follows the optimal policy, which is wasted if no rules can then be evaluated.
    if (secondsFor(follower) > (settings.work ?? Infinity)) throw new Interrupted();
    const drawing = await Drawing.of(compiled, problem, follower, monitor);
    return [follower, drawing.sample, drawing];
  };
  let search: Search | undefined;
  let isComplete = true;
  try {
    search = new Search(problem, ...(await prepared()), optimum, monitor, settings.work);
    await search.run(rules);
  } catch (thrown) {
    if (!(thrown instanceof Interrupted && search?.found.length)) throw thrown;
    isComplete = false;
  } finally {
    engine?.close();
  }

  const kept = frontier(search.found);
  if (kept.length === 0)
    fail(
      "not-supported",
      `No list of at most ${rules ?? MOST_RULES} rules was found that gives an allowed decision and a finite value in every state. A \`let\` for what each \`require\` compares would give rules something to ask about.`,
    );
  const bySize = kept.map(({ lists, value, worst, meanLoss, error }): RuleSet => {
    const told = (loss: number): number => (loss > error ? loss : 0);
    return {
      count: countOf(lists),
      value: value === undefined ? null : program.sign * value + 0,
      loss: value === undefined ? null : told(optimum - value),
      worst: {
        loss: told(worst.loss),
        state: problem.show(worst.at),
        isEverywhere: program.criterion === "average" && worst.loss - meanLoss <= 1e-9 * worst.loss,
      },
      accuracy: error,
      lists: wordedLists(program, lists),
      policy: policyBlock(program, lists),
    };
  });

  const { x, weights: worstWeights } = kept[0].worst.at;
  const scale = starts.length > 0 ? optimum : solved.strategy.answer(x, worstWeights).value;
  const chosen = rules === undefined ? kept.indexOf(plainest(kept, scale)) : kept.length - 1;
  const found = {
    converged: isComplete && solved.manager.converged && kept.every(({ converged }) => converged),
    optimum: starts.length > 0 ? solved.headline!.value : null,
    planning: hasFreeUnknowns(program) && !solved.manager.learnsActively,
    covers: solved.strategy.covers,
    chosen: bySize[chosen],
    bySize,
  };
  return { rules: found, lists: kept[chosen].lists, check: solved.check };
}
