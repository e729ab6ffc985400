// A found policy, in format 1. Keys are the program's names, and strings are the file's.
// Users keep these files, so no string here may change, nor what its field means; a new field is optional.
import { type Fields, listOf, recordOf, type Schema, verbatim } from "../../base/values/schema.js";
import type {
  FoundPolicy,
  Greedy,
  Rollout,
  Schedule,
  Table,
  Tuned,
} from "../policies/found/found.js";
import type { Sampling } from "../policies/found/scenarios.js";
import type { SurfaceData } from "../policies/found/surface.js";
import type { Simplified } from "../policies/found/worlds.js";

const SAMPLING: Fields<Sampling & Simplified> = {
  scenarios: "scenarios",
  listed: "listed",
  rare: "rare",
  nodes: "nodes",
  supposes: "supposes",
};

const AXIS = recordOf<SurfaceData["axes"][number]>({
  coordinate: "coordinate",
  knots: "knots",
  isOrdered: "isOrdered",
});

const SURFACE = recordOf<SurfaceData>({
  coordinates: "coordinates",
  axes: ["axes", listOf(AXIS)],
  tables: "tables",
  coefficients: "heights",
  level: "level",
  range: "range",
});

export const FOUND_POLICY: Schema<FoundPolicy> = {
  write: (policy) => schemaOf(policy.form).write(policy),
  read: (stored) => schemaOf((stored as { form: FoundPolicy["form"] }).form).read(stored),
};

const FORMS = {
  tuned: recordOf<Tuned>({
    form: "form",
    policy: "policy",
    values: ["values", verbatim<Tuned["values"]>()],
    // The copy of the model is code, which is neither written to a file nor taken from one.
    copy: null,
  }),
  schedule: recordOf<Schedule>({ form: "form", isTimed: "isTimed", decisions: "decisions" }),
  table: recordOf<Table>({ form: "form", order: "order", decisions: "decisions" }),
  greedy: recordOf<Greedy>({
    form: "form",
    ...SAMPLING,
    mostListed: "mostListed",
    shortlists: "shortlists",
    surfaces: ["surfaces", listOf(SURFACE)],
    gain: "gain",
  }),
  rollout: recordOf<Rollout>({
    form: "form",
    ...SAMPLING,
    mostListed: "mostListed",
    base: ["base", FOUND_POLICY as Schema<Rollout["base"]>],
    steps: "steps",
    gain: "gain",
    tail: "tail",
  }),
};

function schemaOf(form: FoundPolicy["form"]): Schema<FoundPolicy> {
  return FORMS[form];
}
