// Charts of a few points: policies side by side, a trade-off, and fitted means.
import type { Means } from "../../tasks/fit/means.js";
import type { TradeOff } from "../../runtime/planning/trade-off.js";
import type { SimulatedPolicy } from "../../runtime/simulation/statistics.js";
import { figure } from "../../base/values/numbers.js";
import { INK, labelledBy, namesAsParameters, PALETTE, quantity, type Spec } from "../theme.js";
import { headingOf, labelled, type Units, valueUnit } from "../../base/values/units.js";
import type { Model } from "../../compiler/model/model.js";
import { isRisk } from "../phrases/limits.js";
import { spoken } from "../phrases/terms.js";

/** What single runs come to under each policy. */
export function outcomeChart(policies: SimulatedPolicy[], reward: string, unit?: string): Spec {
  const rows = policies.map(({ rewards }, policy) => {
    const { mean, quantiles } = rewards[reward];
    const [low, lower, upper, high] = [0.025, 0.25, 0.75, 0.975].map((level) => quantiles[level]);
    return { policy, mean, low, lower, upper, high };
  });
  const x = (field: string): object =>
    quantity(field, {
      title: labelled(spoken(reward), unit),
      scale: { zero: false },
      axis: { tickCount: 6 },
    });
  const band = (from: string, to: string, opacity: number): object => ({
    mark: { type: "bar", size: 20, opacity },
    encoding: { x: x(from), x2: { field: to } },
  });
  return {
    title: {
      text: `What ${spoken(reward)} comes to in a run`,
      subtitle: "The mean (black), half of the runs (dark), and 95% of them (light)",
    },
    width: 560,
    height: 34 * policies.length,
    params: namesAsParameters({ policyNames: policies.map(({ name }) => name) }),
    data: { values: rows },
    encoding: {
      y: { field: "policy", type: "ordinal", axis: { ...labelledBy("policyNames"), title: null } },
    },
    layer: [
      band("low", "high", 0.18),
      band("lower", "upper", 0.3),
      {
        mark: { type: "tick", color: INK, thickness: 3, size: 26, opacity: 1 },
        encoding: { x: x("mean") },
      },
    ],
  } as Spec;
}

/** `chosen` marks where a policy stands on the curve. */
export function tradeOffChart(
  curve: TradeOff,
  model: Model,
  chosen?: TradeOff["points"][number],
): Spec {
  const { objective, reward, discount, points } = curve;
  const axisOf = (field: "level" | "value", name: string, title: string): object => {
    // A risk is read from 0, and an axis of it has no room below that.
    const isShare = points.every((point) => point[field] >= 0 && point[field] <= 1);
    const measured = {
      reward: model.rewards.indexOf(name),
      criterion,
      discount: { value: field === "level" ? discount : model.objective!.discount.value },
    };
    const isChance = isRisk(model, measured);
    return quantity(field, {
      title: isChance ? `chance of ${spoken(name)}` : title,
      scale: isShare ? { domainMin: 0 } : { zero: false },
      axis: { tickCount: 6, format: isChance ? "~%" : undefined },
    });
  };
  const { criterion } = model.objective!;
  const [level, value] = [reward, objective].map((name) =>
    labelled(spoken(name), valueUnit(model, name)),
  );
  const ring = { type: "point", size: 260, color: PALETTE[5], strokeWidth: 3, opacity: 1 };
  return {
    title: {
      text: `The best ${spoken(objective)} for each level of ${spoken(reward)}`,
      subtitle: chosen && "The ring marks this policy",
    },
    width: 520,
    height: 280,
    encoding: {
      x: axisOf(
        "level",
        reward,
        discount < 1 ? `${level}, with discount ${figure(discount)}` : level,
      ),
      y: axisOf("value", objective, value),
    },
    layer: [
      { data: { values: points }, mark: { type: "line", point: true } },
      { data: { values: chosen ? [chosen] : [] }, mark: ring },
    ],
  } as Spec;
}

export function meansChart({ name, isShare, points }: Means, clock: string, units?: Units): Spec {
  const values = points.map(({ time, raw: { mean, se }, fitted }) => {
    // One record has no margin, and a share cannot pass 0 or 1.
    const [low, high] = [-1.96, 1.96].map((times) => mean + times * (se || 0));
    const ends = isShare ? { low: Math.max(0, low), high: Math.min(1, high) } : { low, high };
    return { time, mean, fitted, ...ends };
  });
  const y = (field: string): object =>
    quantity(field, { title: isShare ? "share" : headingOf(units, name), scale: { zero: false } });
  const color = (datum: string): object => ({
    datum,
    scale: { domain: ["fitted", "raw"], range: [PALETTE[0], PALETTE[5]] },
    legend: { title: null, orient: "bottom" },
  });
  const x = quantity("time", {
    title: headingOf(units, clock),
    scale: { zero: false, nice: false, padding: 14 },
    axis: { grid: false, format: "~f", tickMinStep: 1, tickCount: Math.min(8, points.length) },
  });
  return {
    title: { text: name },
    width: 440,
    height: 240,
    data: { values },
    encoding: { x },
    layer: [
      {
        mark: { type: "rule", color: PALETTE[5] },
        encoding: { y: y("low"), y2: { field: "high" } },
      },
      {
        mark: { type: "line", point: points.length < 2 },
        encoding: { y: y("fitted"), color: color("fitted") },
      },
      {
        mark: { type: "point", filled: true, size: 50, opacity: 1 },
        encoding: { y: y("mean"), color: color("raw") },
      },
    ],
  } as Spec;
}
