// The model's parts and numbers, with its author's descriptions.
import { listed } from "../../base/diagnostics/wording.js";
import { fileNameOf } from "../../base/values/path.js";
import type { ModelParameter, Part } from "../../compiler/model/model.js";
import { fixedValueOf } from "../../compiler/model/unroll-unknowns.js";
import { type Content, heading, markup, paragraph, table } from "../html.js";
import { splitName } from "../../base/values/domain.js";
import { exactText } from "../../base/values/numbers.js";
import { nameOfElement, type Parameter } from "../../base/values/parameter.js";
import { posteriorTexts } from "../phrases/beliefs.js";
import { objectiveText } from "../phrases/model.js";
import { firstWeights } from "../../runtime/mdp/situation.js";
import type { Findings } from "../../tasks/report/findings.js";
import { short, sourceText } from "./words.js";
import { chancesText } from "../phrases/terms.js";
import { headingOf, inUnit, unitOf, type Units } from "../../base/values/units.js";

const MOST = { elements: 12, rows: 300 };

const LEARNING = {
  active: "Decisions are chosen also for what they will teach.",
  passive: "Each decision takes the present beliefs as lasting, and they are updated afterwards.",
  none: "These beliefs are never updated.",
};

function section(title: string, header: string[], rows: Content[][]): Content {
  const more = rows.length - MOST.rows;
  return (
    rows.length > 0 && [
      heading(title),
      table(header, rows.slice(0, MOST.rows)),
      more > 0 && paragraph(`And ${more} more.`),
    ]
  );
}

function valuesText({ domain }: Part): string {
  const ends = `${exactText(domain.low)} to ${exactText(domain.high)}`;
  if (domain.step === 0 || domain.size === 1)
    return listed(
      Array.from(domain.values, (value) => exactText(domain.show(value))),
      "or",
    );
  return domain.step === 1 ? ends : `${ends}, in steps of ${exactText(domain.step)}`;
}

/** The elements of an indexed state or action share a row, as do like ones of several stages. */
function partRows(parts: Part[], units?: Units): Content[][] {
  const rows = new Map<string, Part[]>();
  for (const part of parts) {
    const key = JSON.stringify([splitName(part.name).name, valuesText(part), part.description]);
    rows.set(key, [...(rows.get(key) ?? []), part]);
  }
  return [...rows.values()].map((own) => [
    listed([...new Set(own.map(({ name }) => name))]),
    valuesText(own[0]),
    unitOf(units, own[0].name),
    short(own[0].description),
  ]);
}

/** From the declarations, since the compiled model also has a reward of 0 in each stage that has none. */
function rewardRows({ model, declarations }: Findings): Content[][] {
  return declarations
    .filter((own) => own.kind === "reward" || own.kind === "terminal")
    .sort((a, b) => model.rewards.indexOf(a.name.text) - model.rewards.indexOf(b.name.text))
    .map((own) => {
      const when =
        own.kind === "terminal" ? "when the process ends" : own.atEnd && "at the end of the step";
      return [
        headingOf(model.units, own.name.text),
        [own.inStage, when].filter(Boolean).join(", "),
        markup`<code>${short(sourceText(own.value.span))}</code>`,
        short(own.description),
      ];
    });
}

function shown({ within }: Parameter, value: number): string {
  return exactText("data" in within ? within.show(value) : value);
}

function parameterText(parameter: ModelParameter, units?: Units): string {
  const values = parameter.node.value as ArrayLike<number>;
  const texts = Array.from({ length: Math.min(values.length, MOST.elements) }, (_, offset) => {
    const index = nameOfElement(parameter, offset).slice(parameter.name.length + 1, -1);
    return `${index && `${index}: `}${inUnit(shown(parameter, values[offset]), unitOf(units, parameter.name))}`;
  });
  const more = values.length - texts.length;
  return [...texts, ...(more > 0 ? [`and ${more} more`] : [])].join("; ");
}

/** What the command changed in the model. */
export function changesText({ model, settings, options }: Findings): string | false {
  const given = settings
    .filter(({ place }) => !place)
    .map(({ name, value }) => `\`${name} = ${String(value)}\``);
  const changes = [
    ...given,
    ...(options.params ?? []).map(
      (own) => `the parameters of ${typeof own === "string" ? fileNameOf(own) : "a table"}`,
    ),
    ...(options.objective ? [`the objective \`${objectiveText(model)}\``] : []),
    ...(options.learning ? [`\`learning ${options.learning}\``] : []),
    ...(options.data
      ? [
          `the beliefs that follow from ${typeof options.data === "string" ? fileNameOf(options.data) : "the records"}`,
        ]
      : []),
  ];
  return changes.length > 0 && `Unlike the model's file, this report uses ${listed(changes)}.`;
}

export function modelContent(found: Findings): Content {
  const { model, program, settings, optimum, asked } = found;
  const { meanings, units } = model;
  const isHidden = (slot: number): boolean => program.slots[slot].hidden;
  const actionNames = model.actions.map(({ name }) => name);
  const states = model.states.filter(
    ({ name, counted }, slot) => !isHidden(slot) && !counted && !actionNames.includes(name),
  );
  const weights =
    program.plan.beliefs &&
    (asked[0]?.weights ?? optimum?.solved.main.weights ?? firstWeights(program));
  const unseen = [
    ...program.beliefs.variables.map((aspect) => [
      aspect.name,
      chancesText(model, aspect, weights!),
      short(meanings.get(splitName(aspect.name).name)),
    ]),
    ...posteriorTexts(program, asked[0]?.x ?? program.point()).map(([name, text]) => [
      name,
      text,
      short(meanings.get(splitName(name).name)),
    ]),
    ...model.unknowns.flatMap(({ parameter, prior }) => {
      const fixed = fixedValueOf(parameter, settings);
      if (fixed !== undefined)
        return [[parameter.name, `set to ${shown(parameter, fixed)} for this report`]];
      return weights ? [] : [[parameter.name, prior.span && short(sourceText(prior.span))]];
    }),
  ];
  const changed = new Set(settings.map(({ name }) => splitName(name).name));
  const parameters = model.parameters.map((parameter) => [
    parameter.name,
    changed.has(parameter.name)
      ? markup`<strong>${parameterText(parameter, model.units)}</strong> (set for this report)`
      : parameterText(parameter, model.units),
    short(parameter.description),
  ]);
  return [
    paragraph(
      model.objective && `Its objective is \`${objectiveText(model)}\`.`,
      changesText(found),
    ),
    section("What is seen", ["Name", "Values", "Unit", "Meaning"], partRows(states, units)),
    section("What is not known", ["Name", "Beliefs", "Meaning"], unseen),
    model.actions.length > 0 &&
      program.beliefs.variables.some(({ isHidden }) => !isHidden) &&
      paragraph(LEARNING[model.learning.mode]),
    section(
      "What is decided",
      ["Name", "Choices", "Unit", "Meaning"],
      partRows(model.actions, units),
    ),
    section("What is counted", ["Name", "When", "Formula", "Meaning"], rewardRows(found)),
    section("Parameters", ["Name", "Value", "Meaning"], parameters),
  ];
}
