// An array over actions, states and next states, in any of the layouts that toolboxes use, as rows.
import { fail } from "../../base/diagnostics/diagnostic.js";
import { option } from "../../base/diagnostics/spelling.js";
import { checkLimit, shown } from "../failure.js";
import { type Dense, lengthOf, type Sparse, stridesOf, type Variable } from "./arrays.js";
import { checkSize, refuse } from "./input.js";
import { LIMITS, listOf, nonZero, type Row, rowOf } from "./process.js";

export const LAYOUTS = {
  "action,state,next": "pymdptoolbox",
  "state,next,action": "MDPtoolbox for MATLAB and R",
  "state,action,next": "QuantEcon",
  "next,state,action": "MDPSolve",
};
export type Layout = keyof typeof LAYOUTS;

export interface Matrices {
  states: number;
  actions: number;
  row(state: number, action: number): Row;
  /** Absent where the array's own form says which axis is which. */
  layout?: Layout;
  /** Those of the actions, in a named list. */
  names?: string[];
}

/** An array with what messages call it. */
export interface Named<T extends Variable = Variable> {
  file: string;
  name: string;
  array: T;
}

export function complain({ file, name, array }: Named, fault: string): never {
  const shape = "shape" in array ? `, which is ${array.shape.join(" × ") || "one number"},` : "";
  return refuse(file, `\`${name}\`${shape} ${fault}.`);
}

export function numeric(named: Named): Dense | Sparse {
  const { array } = named;
  if (array.kind === "dense" || array.kind === "sparse") return array;
  return complain(
    named,
    `must hold numbers, but holds ${"holds" in array ? array.holds : array.kind}`,
  );
}

function line({ values }: Dense, first: number, stride: number, length: number): Row {
  const gathered = new Float64Array(length);
  for (let k = 0; k < length; k++) gathered[k] = values[first + k * stride];
  return nonZero(gathered);
}

/** Of an array with two axes. */
export function rowsOf(named: Named): (row: number) => Row {
  const array = numeric(named);
  if (array.shape.length !== 2) complain(named, "must be a matrix");
  const [height, width] = array.shape;
  if (array.kind === "dense") {
    const [down, across] = stridesOf(array);
    return (row) => line(array, row * down, across, width);
  }
  const { byColumn, start, index, values } = array;
  checkLimit(named.file, values.length, LIMITS.imported, "entries in a sparse matrix");
  checkLimit(named.file, Math.max(height, width), LIMITS.pairs, "rows or columns in a matrix");
  const [lines, across] = byColumn ? [width, height] : [height, width];
  const broken = (): never => complain(named, "is damaged: its indices do not fit its shape");
  if (start.length !== lines + 1 || start[0] !== 0 || !(start[lines] <= values.length)) broken();
  const entries: [number, number][][] = [];
  for (let k = 0; k < lines; k++) {
    if (!(start[k] <= start[k + 1] && Number.isInteger(start[k + 1]))) broken();
    for (let at = start[k]; at < start[k + 1]; at++) {
      if (!(index[at] >= 0 && index[at] < across && Number.isInteger(index[at]))) broken();
      const [row, column] = byColumn ? [index[at], k] : [k, index[at]];
      (entries[row] ??= []).push([column, values[at]]);
    }
  }
  return (row) => rowOf(entries[row] ?? []);
}

/** Asks for `--axes` unless only one of the layouts is left. */
function theOnly(named: Named, layouts: Layout[]): Layout {
  if (layouts.length === 1) return layouts[0];
  const options = layouts.map(
    (layout) => `\n  ${option("axes", layout)}   as in ${LAYOUTS[layout]}`,
  );
  return fail(
    "usage",
    `\`${named.name}\` in ${named.file} is ${numeric(named).shape.join(" × ")}, which could be read in several ways. Say which:${options.join("")}\nA matrix of rewards is always states × actions.`,
  );
}

/** The parts of a cell array or a struct. Those of a struct come in the `order` of their names, if one is given. */
export function partsOf(named: Named, order?: string[]): Named[] {
  const { array, name } = named;
  if (array.kind !== "cells") return [];
  const { cells, names } = array;
  if (names && new Set(names).size < names.length) complain(named, "has two parts of one name");
  if (!names) return cells.map((cell, k) => ({ ...named, name: `${name}{${k + 1}}`, array: cell }));
  return (order ?? names).map((field) => ({
    ...named,
    name: `${name}.${field}`,
    array:
      cells[names.indexOf(field)] ?? complain(named, `has nothing for the action ${shown(field)}`),
  }));
}

function fromCells(named: Named, each: Named[]): Matrices {
  const [states] = numeric(each[0] ?? complain(named, "is empty")).shape;
  checkSize(named.file, states, each.length);
  const rows = each.map((cell) =>
    numeric(cell).shape.every((length) => length === states)
      ? rowsOf(cell)
      : complain(cell, `must be ${states} × ${states}`),
  );
  return { states, actions: each.length, row: (state, action) => rows[action](state) };
}

/** A matrix with a row for each state and action, or as in MDPSolve a column. */
function fromStack(named: Named, given?: Layout): Matrices {
  const array = numeric(named);
  const [height, width] = array.shape;
  const states = Math.min(height, width);
  const actions = Math.max(height, width) / states;
  if (states === 1 && Array.from(array.values).includes(0))
    complain(
      named,
      "has lost its shape, as an array of three axes does inside an R list. Save it by itself, or as a list of matrices",
    );
  const fitting: Layout[] = [];
  if (height >= width) fitting.push("action,state,next", "state,action,next");
  if (height <= width) fitting.push("next,state,action", "state,next,action");
  if (!Number.isInteger(actions) || (given && !fitting.includes(given)))
    complain(named, `does not hold a square matrix for each action${given ? ` as ${given}` : ""}`);
  checkSize(named.file, states, actions);
  const layout = given ?? theOnly(named, actions === 1 ? [fitting[0]] : fitting);
  const isTurned = layout === "next,state,action";
  const turned = { ...array, shape: [width, height], byColumn: !array.byColumn };
  const rowAt = rowsOf(isTurned ? { ...named, array: turned } : named);
  const row = (state: number, action: number): Row => {
    if (layout !== "state,next,action")
      return rowAt(
        layout === "state,action,next" ? state * actions + action : action * states + state,
      );
    const { index, chance } = rowAt(state);
    const isOwn = (_: number, k: number): boolean => Math.floor(index[k] / states) === action;
    return { index: index.filter(isOwn).map((k) => k % states), chance: chance.filter(isOwn) };
  };
  return { states, actions, row, layout };
}

export function matricesOf(named: Named, given?: Layout, order?: string[]): Matrices {
  if (named.array.kind === "cells")
    return { ...fromCells(named, partsOf(named, order)), names: named.array.names };
  const array = numeric(named);
  const { shape } = array;
  if (lengthOf(shape) === 0) complain(named, "is empty");
  if (shape.length === 2) return fromStack(named, given);
  if (array.kind !== "dense" || shape.length !== 3) return complain(named, "must have three axes");
  const axesOf = (layout: Layout): number[] =>
    ["state", "next", "action"].map((axis) => layout.split(",").indexOf(axis));
  const fits = (layout: Layout): boolean => shape[axesOf(layout)[0]] === shape[axesOf(layout)[1]];
  const fitting = (given ? [given] : (Object.keys(LAYOUTS) as Layout[])).filter(fits);
  if (fitting.length === 0)
    complain(named, `must have as many next states as states${given ? `, read as ${given}` : ""}`);
  // No toolbox turns its rows into columns in an array of three axes, so that is only done on request.
  const layout = theOnly(
    named,
    fitting.length === 2 || lengthOf(shape) === 1 ? [fitting[0]] : fitting,
  );
  const [states, , actions] = axesOf(layout).map((axis) => shape[axis]);
  checkSize(named.file, states, actions);
  const [byState, byNext, byAction] = axesOf(layout).map((axis) => stridesOf(array)[axis]);
  const row = (state: number, action: number): Row =>
    line(array, state * byState + action * byAction, byNext, states);
  return { states, actions, row, layout };
}

/** The numbers of a vector or a matrix, by row; undefined if it is neither as long nor of that shape. */
export function cellsOf(named: Named, height: number, width = 1): number[] | undefined {
  const array = numeric(named);
  const long = (shape: number[]): string => shape.filter((length) => length !== 1).join();
  if (long(array.shape) !== long([height, width])) return undefined;
  const isVector = array.kind === "dense" && (height === 1 || width === 1);
  if (isVector) return Array.from(array.values);
  const rowAt = rowsOf(named);
  const cells = listOf(height * width, () => 0);
  for (let row = 0; row < array.shape[0]; row++) {
    const { index, chance } = rowAt(row);
    index.forEach((column, k) => (cells[row * array.shape[1] + column] = chance[k]));
  }
  return cells;
}
