// The plans of a saved solution, in format 1. Keys are the program's names, and strings are the file's.
// Users keep these files, so no string here may change, nor what its field means; a new field is optional.
import { listOf, mapOf, optional, recordOf, verbatim } from "../../base/values/schema.js";
import type { ContinuousData } from "../continuous/adapt.js";
import type { AxisData } from "../continuous/axis.js";
import type { Goal } from "../continuous/bellman.js";
import type { Layer } from "../continuous/collocation.js";
import type { MeshData } from "../continuous/mesh.js";
import type { Scale } from "../continuous/scale.js";
import type { PointBasedProgress } from "../beliefs/progress.js";
import type { StoredLattice } from "../counting/lattice.js";
import type { Numbering } from "../mdp/numbering.js";
import type { Chances, RandomisedPolicy } from "./randomised-policy.js";
import type { Frame } from "../solvers/horizon.js";
import type { Attained, SolutionData } from "./tabular.js";
import type { StoredPlan } from "./store.js";

type Constrained = NonNullable<SolutionData["constrained"]>;

const NUMBERING = recordOf<Numbering>({
  order: "order",
  existing: "existing",
  isExplored: "explored",
});

/** Each holds a number for each state. A code is twice the decision, plus 1 for a tie; it is negative at a stop. */
const FRAME = recordOf<Frame>({ values: "values", codes: "codes", lower: "lower", upper: "upper" });

const RANDOMISED_POLICY = recordOf<RandomisedPolicy>({
  mixed: ["mixed", mapOf(mapOf(verbatim<Chances>()))],
  starts: ["starts", mapOf(verbatim<Chances>())],
  once: "once",
});

const LIMIT = recordOf<Attained>({
  reward: "reward",
  relation: "relation",
  bound: "bound",
  level: "level",
  price: "price",
});

const CONSTRAINED = recordOf<Constrained>({
  randomisation: ["lottery", RANDOMISED_POLICY],
  fromStart: [
    "fromStart",
    recordOf<Constrained["fromStart"]>({ value: "value", below: "below", above: "above" }),
  ],
  limits: ["limits", listOf(LIMIT)],
});

const SOLUTION = recordOf<SolutionData>({
  numbering: ["numbering", NUMBERING],
  frames: ["frames", mapOf(FRAME)],
  gains: "gains",
  below: "below",
  above: "above",
  tie: "tie",
  converged: "converged",
  sweeps: "sweeps",
  engine: "engine",
  algorithms: "algorithms",
  // A solution on counts is itself what is stored, under a key of its own.
  lumped: null,
  constrained: ["constrained", optional(CONSTRAINED)],
});

const ALPHA_VECTORS = recordOf<PointBasedProgress>({
  converged: "converged",
  rounds: "rounds",
  work: "work",
  record: "record",
  stalled: "stalled",
  nodes: "nodes",
  observedStates: "places",
  beliefs: "beliefs",
  uppers: "uppers",
  vectors: "vectors",
  actions: "actions",
  halvings: "halvings",
  depth: "depth",
  scale: "scale",
  share: "share",
});

const AXES = listOf(
  recordOf<AxisData>({
    slot: "slot",
    knots: "knots",
    stencils: "stencils",
    scale: ["scale", optional(recordOf<Scale>({ end: "end", power: "power" }))],
  }),
);

const COLLOCATED = recordOf<ContinuousData>({
  mesh: [
    "mesh",
    recordOf<MeshData>({ states: ["states", AXES], inputs: ["inputs", listOf(optional(AXES))] }),
  ],
  order: "order",
  gain: "gain",
  isRugged: "rugged",
  layers: ["layers", listOf(recordOf<Layer>({ values: "values", decisions: "decisions" }))],
  misses: "misses",
  errors: "errors",
  accuracy: "accuracy",
  goal: [
    "goal",
    recordOf<Goal>({ reward: "reward", sign: "sign", discount: "discount", leak: "leak" }),
  ],
  leastError: "leastError",
  converged: "converged",
  sweeps: "sweeps",
  work: "work",
});

const LAYER = recordOf<StoredLattice["layers"][number] & object>({
  count: "count",
  coordinates: "coordinates",
  reach: "reach",
  capped: "capped",
  logZ: "logZ",
  values: "values",
});

const LATTICE = recordOf<StoredLattice>({
  root: "root",
  layers: ["layers", listOf(optional(LAYER))],
  sides: "sides",
  slack: "slack",
  scale: "scale",
});

/**
 * A key is `counts POSTERIOR`, `weights W`, `vectors W` or `grid STEPS W`, where W lists any fixed
 * weights in units of 1e-12.
 */
export const PLANS = mapOf<string, StoredPlan>(
  recordOf<StoredPlan>({
    tolerance: "tolerance",
    solution: ["solution", optional(SOLUTION)],
    continuous: ["continuous", optional(COLLOCATED)],
    learnt: ["learnt", optional(ALPHA_VECTORS)],
    counted: ["counted", optional(LATTICE)],
  }),
);
