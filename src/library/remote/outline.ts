// What a model is made of, which a client shows, and asks for in order to hear of errors at once.
import { Domain, shortNumber } from "../../base/values/domain.js";
import type { Columns } from "../../runtime/listing/rows.js";
import type { Context } from "../../tasks/session/context.js";
import { Session } from "../../tasks/session/session.js";
import { sourceFrom } from "../options.js";
import { argumentsOf } from "./calls.js";
import { tableOf } from "./flatten.js";

export async function outlineOf(
  given: unknown,
  context: Context,
): Promise<{ description?: string; parts: Columns }> {
  const [source] = argumentsOf({ model: given, options: {} });
  return Session.run(sourceFrom(source) as never, {}, context, async (session) => {
    const { model, definition } = await session.compile();
    const setOf = (within: Domain | { low: number; high: number }): string =>
      within instanceof Domain
        ? within.describe()
        : `${shortNumber(within.low)}..${shortNumber(within.high)}`;
    const records = [
      ...model.parameters.map(({ name, within, description }) => ({
        kind: "param",
        name,
        text: setOf(within),
        description,
      })),
      ...definition.unknowns.map(({ name }) => ({ kind: "unknown", name })),
      ...model.states.map(({ name, domain, description, unseen }) => ({
        kind: unseen ? "hidden state" : "state",
        name,
        text: setOf(domain),
        description,
      })),
      ...model.actions.map(({ name, domain, description }) => ({
        kind: "action",
        name,
        text: setOf(domain),
        description,
      })),
      ...definition.observations.map(({ name }) => ({ kind: "observe", name })),
      ...definition.rewards.map((name) => ({ kind: "reward", name })),
      ...definition.policies.map((name) => ({ kind: "policy", name })),
    ];
    const {
      kind = [],
      name = [],
      text,
      description,
    } = tableOf(
      records.map((own) => ({
        text: null,
        ...own,
        description: ("description" in own && own.description) || null,
      })),
    );
    return {
      description: model.description,
      parts: { kind, name, values: text ?? [], description: description ?? [] },
      diagnostics: [],
    };
  });
}
