// Proves that the members of an index are exchangeable: that swapping two of them, in every state,
// action and draw and in the value of every action that names one, leaves the model as it was. The
// best value then depends only on how many are in each local state (Kemeny & Snell's lumpability).
import { splitName } from "../../base/values/domain.js";
import type { Alike, AlikePart } from "../../runtime/mdp/alike.js";
import { isStaged, type Model, nodesOf, type Part } from "../model/model.js";
import {
  drawsUnder,
  fixedNumber,
  type Node,
  reachable,
  readsOf,
  type Variable,
} from "../model/node.js";
import { Forms, type Permutation } from "./canonical.js";
import type { Formulas } from "./formulas.js";

/** With fewer states than this, solving on counts saves a few milliseconds at most. */
const WORTH_COUNTING = 1000;
/** The forms that one index may take, about 0.1 s, before its members are taken to differ. */
const MOST_WORK = 1e5;
/** An action with more members than this is not taken to name a part. */
const WIDEST_POINTER = 5000;

export interface Symmetry extends Pick<Alike, "groups" | "pointers"> {
  /** Whether the swaps leave the start as it was too. */
  keepsStart: boolean;
}

/** A member of an index, with the slots that have it. */
interface Member extends Omit<AlikePart, "codes"> {
  label: string;
}

/** The members of each index of the states, with all states and actions that have an index like it. */
function indicesOf({ states, actions }: Model): Member[][] {
  const elements = [...states, ...actions].map(({ name }) => splitName(name));
  const axes = new Map<string, Set<string>[]>();
  for (const { name, indices } of elements) {
    if (!axes.has(name))
      axes.set(
        name,
        indices.map(() => new Set()),
      );
    indices.forEach((label, axis) => axes.get(name)![axis].add(label));
  }
  const keys = new Map(
    [...axes].map(([name, own]) => [name, own.map((axis) => JSON.stringify([...axis]))]),
  );
  const found = new Map<string, Member[]>();
  for (const key of new Set(
    elements.slice(0, states.length).flatMap(({ name }) => keys.get(name)!),
  )) {
    // Where two axes have the same members, either may be the index.
    for (const find of ["indexOf", "lastIndexOf"] as const) {
      const labels = elements.map(({ name, indices }) => indices[keys.get(name)![find](key)]);
      const members = (JSON.parse(key) as string[]).map((label) => {
        const slots = [...labels.keys()].filter((slot) => labels[slot] === label);
        const isState = (slot: number): boolean => slot < states.length;
        return {
          label,
          states: slots.filter(isState),
          actions: slots.filter((slot) => !isState(slot)),
        };
      });
      found.set(JSON.stringify(members), members);
    }
  }
  return [...found.values()].filter(
    (members) => members.length > 1 && members[0].states.every((slot) => !states[slot].grid),
  );
}

/** The actions that can take each member as a value, and that are compared with members or used as an index. */
function pointersTo(model: Model, members: Member[], nodes: Node[]): Part[] {
  const own = new Set(members.flatMap(({ actions }) => actions));
  return model.actions.filter((action, k) => {
    const { domain } = action;
    const isNamed = ({ op, args }: Node): boolean =>
      (op === "equal" || op === "position") &&
      args.some(({ variable }) => variable === action) &&
      args.some((arg) => arg.value !== undefined && fixedNumber(arg) !== domain.low);
    return (
      !own.has(model.states.length + k) &&
      domain.size <= WIDEST_POINTER &&
      members.every(({ label }) => domain.contains(domain.read(label)) === 1) &&
      nodes.some(isNamed)
    );
  });
}

/** Some values for the states, as the next ones or the first, with the draws that each member alone reads. */
class Assignment {
  readonly draws: Node[][];

  constructor(
    readonly values: Node[],
    private readonly members: Member[],
    others: Node[],
  ) {
    const own = new Set(members.flatMap(({ states }) => states));
    let [once, shared] = [0n, readsOf([...others, ...values.filter((_, slot) => !own.has(slot))])];
    const roots = members.map(({ states }) => states.map((slot) => values[slot]));
    for (const reads of roots.map(readsOf))
      [once, shared] = [once | reads, shared | (once & reads)];
    this.draws = roots.map((nodes) =>
      drawsUnder(nodes).filter(({ variable }) => !(variable!.bit & shared)),
    );
  }

  spansParts(draws: Node[]): boolean {
    return this.draws.filter((own) => own.some((draw) => draws.includes(draw))).length > 1;
  }

  /** Pairs of nodes that must agree once each member is replaced by its `image`, those that move first. */
  pairsUnder(image: number[]): [Node, Node][] {
    const { members, values } = this;
    const targets = new Map(
      members.flatMap(({ states }, k) =>
        states.map((slot, j) => [slot, members[image[k]].states[j]]),
      ),
    );
    return values
      .map((node, slot): [Node, Node] => [node, values[targets.get(slot) ?? slot]])
      .sort(([a, b], [c, d]) => Number(a === b) - Number(c === d));
  }
}

class Prover {
  readonly forms: Forms;
  private readonly unmoved: (node: Node) => number;
  private readonly variables: Part[];

  constructor(
    { states, actions }: Model,
    private readonly members: Member[],
    private readonly pointers: Part[],
    private readonly assignment: Assignment,
    private readonly invariants: Node[],
  ) {
    this.variables = [...states, ...actions];
    this.forms = new Forms(pointers, (draws) => assignment.spansParts(draws));
    this.unmoved = this.forms.under({ variables: new Map(), pointers: new Map() });
  }

  private variablesOf(member: number): Variable[] {
    const { states, actions } = this.members[member];
    return [
      ...[...states, ...actions].map((slot) => this.variables[slot]),
      ...this.assignment.draws[member].map(({ variable }) => variable!),
    ];
  }

  /** Undefined if a member and its image do not have like variables. */
  private permutationBy(image: number[]): Permutation | undefined {
    const variables = new Map<Variable, Variable>();
    const setOf = ({ domain }: Variable): string => JSON.stringify(domain?.data);
    for (const [from, to] of image.entries()) {
      if (from === to) continue;
      const [own, others] = [this.variablesOf(from), this.variablesOf(to)];
      if (own.map(setOf).join() !== others.map(setOf).join()) return undefined;
      own.forEach((variable, k) => variables.set(variable, others[k]));
    }
    const pointers = this.pointers.map((pointer): [Variable, number[]] => {
      const { domain } = pointer;
      const named = this.members.map(({ label }) => domain.position(domain.read(label)));
      const positions = Array.from({ length: domain.size }, (_, k) => k);
      image.forEach((to, from) => (positions[named[to]] = named[from]));
      return [pointer, positions];
    });
    return { variables, pointers: new Map(pointers) };
  }

  /** Whether the model stays the same when each of these members takes the place of the one before. */
  holdsRotating(cycle: number[]): boolean {
    const image = [...this.members.keys()];
    cycle.forEach((member, k) => (image[member] = cycle[(k + 1) % cycle.length]));
    this.forms.work += image.length / 4;
    const permutation = this.permutationBy(image);
    if (!permutation) return false;
    const moved = this.forms.under(permutation, this.unmoved);
    return (
      this.assignment.pairsUnder(image).every(([from, to]) => moved(from) === this.unmoved(to)) &&
      this.invariants.every((node) => moved(node) === this.unmoved(node))
    );
  }

  /** One swap and one rotation generate every permutation. */
  holdsAmong(group: number[]): boolean {
    return this.holdsRotating(group.slice(0, 2)) && this.holdsRotating(group);
  }

  /** Being swappable is transitive, so a member is tried against one of each group. */
  groups(): number[][] {
    const all = [...this.members.keys()];
    if (this.holdsAmong(all)) return [all];
    const groups: number[][] = [];
    for (const member of all) {
      if (this.forms.work > MOST_WORK) break;
      const group = groups.findLast(([first]) => this.holdsRotating([first, member]));
      if (group) group.push(member);
      else groups.push([member]);
    }
    return groups.filter((group) => group.length > 1);
  }
}

/** By how many times counting lessens the states. */
function savingOf({ states }: Model, groups: Pick<Member, "states">[][]): number {
  let saving = 1;
  for (const group of groups) {
    const kinds = group[0].states.reduce((count, slot) => count * states[slot].domain.size, 1);
    for (let k = 1; k <= group.length; k++) saving *= (kinds * k) / (kinds + k - 1);
  }
  return saving;
}

/** The index whose exchangeable members save most, if there is one. */
export function symmetryOf(
  model: Model,
  formulas: Formulas,
  thorough: boolean,
): Symmetry | undefined {
  const { objective, states, actions } = model;
  const { step, allows, means, terminals } = formulas;
  if (!objective || objective.constraints.length > 0) return undefined;
  if (model.believed || isStaged(model) || model.existence.length > 0) return undefined;
  const count = states.reduce((product, { domain }) => product * domain.size, 1);
  if (count < WORTH_COUNTING && !thorough) return undefined;
  const next = nodesOf(step.next);
  const invariants = [
    allows,
    ...nodesOf([...step.stops, step.duration]),
    terminals[objective.reward],
    ...[objective.reward, objective.per ?? []].flat().map((reward) => means[reward]),
  ];
  let [best, most] = [undefined as Symmetry | undefined, 1];
  for (const members of indicesOf(model)) {
    const assignment = new Assignment(next, members, [step.duration.node]);
    const named = pointersTo(model, members, reachable([...next, ...invariants]));
    // An amount may have the same members as the index, and be compared with them.
    for (const pointers of named.length > 0 ? [named, []] : [named]) {
      if (savingOf(model, [members]) <= most) continue;
      const groups = new Prover(model, members, pointers, assignment, invariants).groups();
      const parts = groups.map((group) =>
        group.map((member) => {
          const { label, ...slots } = members[member];
          return { ...slots, codes: pointers.map(({ domain }) => domain.read(label)) };
        }),
      );
      if (savingOf(model, parts) <= most) continue;
      const first = model.start && new Assignment(nodesOf(model.start), members, []);
      const ofStart = first && new Prover(model, members, [], first, []);
      most = savingOf(model, parts);
      best = {
        groups: parts,
        pointers: pointers.map((pointer) => states.length + actions.indexOf(pointer)),
        keepsStart: !!ofStart && groups.every((group) => ofStart.holdsAmong(group)),
      };
    }
  }
  return best;
}
