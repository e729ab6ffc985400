// What a sweep has found, as one document and as one tidy table.
import type { Witness } from "../../base/diagnostics/diagnostic.js";
import { describeWitness } from "../../base/values/witness.js";
import type { Rows } from "../../runtime/listing/rows.js";
import type { Value } from "../../base/values/domain.js";
import type { Bounded } from "../../runtime/solving/solution.js";
import type { Done, Failure, ScenarioJob, SwitchJob } from "./jobs.js";
import type { Axis, Scenario } from "./scenarios.js";
import type { Result, Study, Verdict } from "./solver.js";
import { type Switch, unlocated } from "./switches.js";

export interface Row {
  scenario: Scenario;
  /** Neither, if it has not been solved yet. */
  result?: Result;
  error?: Failure;
}

export interface Found extends Switch {
  axis: number;
  place: number;
  /** The first scenario past it. */
  above: number;
}

export interface Findings {
  axes: Axis[];
  moving: string[];
  /** The positions among a result's verdicts that have something to show, with their names. */
  places: [place: number, name: string][];
  rows: Row[];
  switches: Found[];
}

export function findingsOf(
  { axes, at, moving }: Study,
  jobs: ScenarioJob[],
  steps: SwitchJob[],
  done: Map<string, Done>,
): Findings {
  const rows = jobs.map(({ key, scenario }) => ({ scenario, ...done.get(key) }));
  const hasStart = rows.some(({ result }) => result?.verdicts[0].value !== undefined);
  const names = ["start", ...at.map((named) => named.map((part) => part.join("=")).join(","))];
  return {
    axes,
    moving,
    places: [...names.entries()].slice(hasStart || at.length === 0 ? 0 : 1),
    rows,
    switches: steps.flatMap(({ key, axis, place, above, sides }) =>
      (done.get(key)?.switches ?? [unlocated(...sides)]).map((one) => ({
        ...one,
        axis,
        place,
        above,
      })),
    ),
  };
}

/** What a scenario sets, but for one axis. */
export function settingsOf(axes: Axis[], scenario: Scenario, but = -1): Witness {
  return Object.fromEntries(
    axes.flatMap(({ name, kind }, k) =>
      scenario[k] === null || k === but || (but >= 0 && kind === "remark")
        ? []
        : [[name, scenario[k]]],
    ),
  );
}

/** Empty where the start is not one state. */
export function verdictText(action: Verdict["action"]): string {
  if (!action) return action === null ? "(ended)" : "";
  const values = Object.values(action);
  return values.length === 1 && typeof values[0] === "string" ? values[0] : describeWitness(action);
}

export interface SweptScenario
  extends
    Omit<Verdict, keyof Bounded>,
    Partial<Pick<Result, "constraints" | "asWritten" | "sweeps">> {
  set: Witness;
  converged: boolean;
  value: number | null;
  lower: number | null;
  upper: number | null;
  at: Verdict[];
  error?: Row["error"];
}

export interface SweptSwitch extends Switch {
  parameter: string;
  at?: string;
  where: Witness;
}

export interface SweepDocument {
  scenarios: SweptScenario[];
  switches: SweptSwitch[];
}

export function documentOf({ axes, places, rows, switches }: Findings): SweepDocument {
  const nameOf = new Map(places);
  return {
    scenarios: rows.map(({ scenario, result, error }) => ({
      set: settingsOf(axes, scenario),
      converged: result?.converged ?? false,
      value: null,
      lower: null,
      upper: null,
      ...result?.verdicts[0],
      at: result?.verdicts.slice(1) ?? [],
      constraints: result?.constraints,
      asWritten: result?.asWritten,
      sweeps: result?.sweeps,
      error,
    })),
    switches: switches.map(({ axis, place, above, ...rest }) => ({
      parameter: axes[axis].name,
      ...rest,
      at: nameOf.get(place),
      where: settingsOf(axes, rows[above].scenario, axis),
    })),
  };
}

/** A row for each scenario and place. */
export function* tableRows({ axes, places, rows, switches }: Findings): Rows {
  const verdicts = rows.flatMap(({ result }) => result?.verdicts ?? []);
  const actions = [...new Set(verdicts.flatMap(({ action }) => Object.keys(action ?? {})))];
  const limits = rows.find(({ result }) => result?.constraints)?.result!.constraints ?? [];
  const ordered = [...axes.keys()].filter((axis) =>
    rows.some(({ scenario }) => typeof scenario[axis] === "number"),
  );
  // Of several switches in one step, the last is where a row's own decision begins.
  const begins = new Map(
    switches.map((one) => [[one.above, one.place, one.axis].join(), one.value]),
  );
  const taken = new Set([...axes.map(({ name }) => name), ...actions]);
  const ours = (heading: string): string => {
    if (taken.has(heading)) return ours(`.${heading}`);
    taken.add(heading);
    return heading;
  };
  const isNamed = axes.some(({ name, kind }) => kind === "remark" && name === "scenario");
  const measures = limits.length > 0 ? (["probability"] as const) : (["margin", "tied"] as const);
  yield [
    ...(isNamed ? [] : [ours("scenario")]),
    ...axes.map(({ name }) => name),
    ours("at"),
    ...actions,
    ...["value", "lower", "upper", ...measures].map(ours),
    ...limits.flatMap(({ reward }) => [`${reward}_level`, `${reward}_price`]).map(ours),
    ...ordered.map((axis) => ours(`${axes[axis].name}_switch`)),
    ...["converged", "error"].map(ours),
  ];
  for (const [position, { scenario, result, error }] of rows.entries()) {
    for (const [place, name] of places) {
      const verdict = result?.verdicts[place] ?? {};
      const cells: (Value | null | undefined)[] = [
        ...(isNamed ? [] : [position + 1]),
        ...scenario,
        name,
        ...actions.map((action) => verdict.action?.[action]),
        ...(["value", "lower", "upper", ...measures] as const)
          .map((field) => verdict[field])
          .map((cell) => (Number.isNaN(cell) ? null : cell)),
        ...limits.flatMap((_, k) => [
          result?.constraints?.[k].level,
          result?.constraints?.[k].price,
        ]),
        ...ordered.map((axis) => begins.get([position, place, axis].join())),
        result?.converged ?? false,
        (error ?? result?.finding)?.message.replace(/\s*\n\s*/g, " "),
      ];
      yield cells.map((cell) => cell ?? null);
    }
  }
}
