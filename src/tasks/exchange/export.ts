// A model in another tool's format, with the same optimum, or the reason why there is none.
import { fail } from "../../base/diagnostics/diagnostic.js";
import { option } from "../../base/diagnostics/spelling.js";
import { roughCount, roughBytes } from "../../base/diagnostics/wording.js";
import { percent } from "../../base/values/numbers.js";
import { cassandraLines } from "../../formats/exchange/cassandra-writer.js";
import { prismFiles } from "../../formats/exchange/prism.js";
import { countEntries, LIMITS, type Process, sumOf } from "../../formats/exchange/process.js";
import { pairArrays, toolboxArrays } from "../../formats/exchange/toolbox-writer.js";
import { Tracking } from "../../runtime/beliefs/tracking.js";
import { guessedRowLength, refuseHopeless, sampleSparse } from "../../runtime/engines/size.js";
import { isTooLarge, reachable } from "../../runtime/engines/states.js";
import type { Host } from "../../runtime/context/host.js";
import { Features } from "../../runtime/mdp/features.js";
import type { Program } from "../../runtime/mdp/program.js";
import { hasFreeUnknowns } from "../../runtime/solving/solve.js";
import { StateSpace } from "../../runtime/mdp/state-space.js";
import { type ProgressMonitor, monitored } from "../../runtime/context/progress.js";
import { check } from "../check/check.js";
import { forPrism } from "./for-prism.js";
import { listBeliefs } from "./listing-beliefs.js";
import { listModel, requireRoom } from "./listing.js";
import {
  mendSums,
  withEqualSteps,
  withEveryAction,
  withOneDiscount,
  withoutStops,
} from "./lowering.js";
import { requireSupport } from "../../runtime/mdp/supports.js";

export const FORMATS = ["npz", "mat", "quantecon", "cassandra", "prism"] as const;
export type Format = (typeof FORMATS)[number];

export interface Target {
  format: Format;
  sparse?: boolean;
}

export interface Exported {
  process: Process;
  content: Uint8Array | Iterable<string>;
  /** PRISM's other files by extension, and what to ask it. */
  beside?: Record<string, Iterable<string>>;
  property?: string;
}

/** What the manager's beliefs follow, if the optimum depends on them. Refuses what the format cannot say. */
function trackingFor(program: Program, format: Format): Tracking | undefined {
  requireSupport(program, format === "cassandra" ? "export cassandra" : "export arrays");
  const { movingBeliefs, activeLearning } = new Features(program);
  if (!movingBeliefs) return undefined;
  return new Tracking(program.beliefs, activeLearning ? undefined : program.beliefs.cases.prior);
}

function requireDenseRoom({ format, sparse }: Target, states: number, pairs: number): void {
  const bytes = 8 * pairs * states;
  if (sparse || format === "cassandra" || format === "prism" || bytes <= LIMITS.bytes) return;
  fail(
    "too-large",
    `The model is too large for a dense matrix: ${roughCount(pairs)} rows of ${roughCount(states)} states would take ${roughBytes(bytes)}, and the limit is ${roughBytes(LIMITS.bytes)}. Try ${option("sparse")}.`,
  );
}

/** By estimate, so that a model that is far too large costs no time. `copies` are the times and hypotheses. */
async function spaceIfRoom(
  program: Program,
  target: Target,
  copies: number,
  host: Host,
  monitor: ProgressMonitor,
): Promise<StateSpace> {
  const { stateCount, decisionCount, plan } = program;
  let space: StateSpace | undefined;
  try {
    if (!plan.restricted && stateCount > LIMITS.members) {
      const pairs = stateCount * decisionCount;
      requireRoom(stateCount, pairs, pairs * Math.min(guessedRowLength(program), stateCount));
    }
    refuseHopeless(program, host.memory);
    space = await StateSpace.of(program, monitor);
  } catch (thrown) {
    if (isTooLarge(thrown)) space = await reachable(program, host, {}, monitor, LIMITS.members);
    if (!space) throw thrown;
  }
  const { pairs, allEntries } = sampleSparse(space, 0);
  requireRoom(copies * space.size, copies * pairs, copies * allEntries);
  requireDenseRoom(target, copies * space.size, copies * pairs);
  await check(program, host, monitor);
  return space;
}

async function processFor(
  program: Program,
  target: Target,
  host: Host,
  monitor: ProgressMonitor,
): Promise<Process> {
  const { definition, criterion, plan, beliefs } = program;
  const { format } = target;
  const tracking = trackingFor(program, format);
  const hasTerminal = definition.objective !== undefined && plan.ends[definition.objective.reward];
  const isUnrolled =
    criterion === "horizon" &&
    (plan.timed || format === "cassandra" || (format === "prism" && hasTerminal));
  const copies =
    (isUnrolled ? program.horizon + 1 : 1) *
    (tracking ? tracking.size / beliefs.cases.hiddenCount : 1);
  const space = await spaceIfRoom(program, target, copies, host, monitor);
  if (tracking) return monitored(listBeliefs(program, tracking), "Listing rows", monitor);
  let process = await monitored(listModel(space, isUnrolled), "Listing rows", monitor);
  if (criterion === "average") process = withEqualSteps(process);
  else if (plan.semiMarkov && program.discount < 1) process = withOneDiscount(process);
  if (format === "prism") return process;
  process = withoutStops(process);
  if (format === "quantecon") return process;
  requireRoom(
    process.states.count,
    process.states.count * process.actions.count,
    countEntries(process),
  );
  return withEveryAction(process);
}

function notesOn({ goal, start, observing }: Process, program: Program, format: Format): string[] {
  const isArrays = format !== "cassandra" && format !== "prism";
  const error = program.definition.listed?.error;
  const notes: [boolean | undefined, string][] = [
    [!program.definition.objective, "The model has no objective, so all rewards are 0."],
    [
      error !== undefined,
      `mdpc chose the points of what is \`within\` a range, and estimates that they move the value by ${percent(error ?? 0)}. An action's value just beyond an end stands for that end.`,
    ],
    [
      hasFreeUnknowns(program) && program.definition.learning.mode !== "active",
      "The unknowns are drawn afresh in each step, so values are planning values.",
    ],
    [
      isArrays && goal.minimizes,
      "Toolboxes maximise, so R holds the costs with their sign changed, and so will their values.",
    ],
    [
      format !== "prism" && goal.discount === 1 && !goal.horizon,
      "The discount is 1, which some solvers do not take.",
    ],
    [
      format === "cassandra" && goal.horizon !== undefined,
      `The process has ended after ${goal.horizon} steps, so that or any longer horizon gives the same.`,
    ],
    [
      format === "cassandra" && !observing,
      "The state is seen, so the file is an MDP, without observations.",
    ],
    [
      format === "cassandra" && !observing && start && start.index.length > 1,
      "The start is a distribution, which some readers of MDPs do not take.",
    ],
  ];
  return notes.flatMap(([holds, note]) => (holds ? [note] : []));
}

export async function exportModel(
  program: Program,
  target: Target,
  host: Host,
  monitor: ProgressMonitor,
): Promise<Exported> {
  const { format, sparse = false } = target;
  const listed = await processFor(program, target, host, monitor);
  const notes = [...listed.notes, ...notesOn(listed, program, format)];
  const noted = { ...listed, notes, description: program.definition.description };
  const prism = format === "prism" ? forPrism(noted) : undefined;
  const process = prism?.process ?? noted;
  const [states, pairs] = [
    process.states.count,
    sumOf(process.choices.map(({ length }) => length)),
  ];
  requireRoom(states, pairs, countEntries(process));
  requireDenseRoom(target, states, pairs);
  mendSums(process);
  if (format === "cassandra") return { process, content: cassandraLines(process) };
  if (prism) {
    const { tra, ...beside } = prismFiles(process, prism.labels);
    return { process, content: tra, beside, property: prism.property };
  }
  if (format === "mat") {
    const { writeMat } = await import("../../formats/exchange/mat.js");
    return { process, content: writeMat(toolboxArrays(process, true, sparse)) };
  }
  const { writeNpz } = await import("../../formats/exchange/npz.js");
  return {
    process,
    content: writeNpz(
      format === "npz" ? toolboxArrays(process, false, sparse) : pairArrays(process, sparse),
    ),
  };
}
