// Next beliefs, each split among the rows of its site. There may be millions, so they are held by field.
import { enlarged } from "../context/arrays.js";

export class Splits {
  length = 0;
  /** By split: where it leads, by which branch of its pair, and how likely that is. */
  site = new Int32Array(64);
  branch = new Int32Array(64);
  chance = new Float64Array(64);
  /** The lower bound at its belief when the search last asked, and in which round that was. */
  lower = new Float64Array(64);
  round = new Int32Array(64);
  /** Its parts are `count` entries from `first` on, where there is `room` for so many. */
  first = new Int32Array(64);
  count = new Int32Array(64);
  private room = new Int32Array(64);
  /** By entry. */
  row = new Int32Array(64);
  share = new Float64Array(64);
  private entries = 0;

  get bytes(): number {
    return 40 * this.site.length + 12 * this.row.length;
  }

  /** It has no parts at first. */
  add(site: number, branch: number, chance: number): number {
    const split = this.length++;
    if (split === this.site.length) {
      for (const field of ["site", "branch", "round", "first", "count", "room"] as const)
        this[field] = enlarged(this[field], split + 1);
      for (const field of ["chance", "lower"] as const)
        this[field] = enlarged(this[field], split + 1);
    }
    this.site[split] = site;
    this.branch[split] = branch;
    this.chance[split] = chance;
    this.lower[split] = -Infinity;
    this.round[split] = -1;
    return split;
  }

  read(split: number): [rows: number[], shares: number[]] {
    const [rows, shares]: number[][] = [[], []];
    for (let k = this.first[split], end = k + this.count[split]; k < end; k++) {
      rows.push(this.row[k]);
      shares.push(this.share[k]);
    }
    return [rows, shares];
  }

  write(split: number, rows: number[], shares: number[]): void {
    if (rows.length > this.room[split]) {
      this.first[split] = this.entries;
      this.room[split] = rows.length + (this.room[split] >> 2);
      this.entries += this.room[split];
      this.row = enlarged(this.row, this.entries);
      this.share = enlarged(this.share, this.entries);
    }
    this.count[split] = rows.length;
    for (let k = 0; k < rows.length; k++) {
      this.row[this.first[split] + k] = rows[k];
      this.share[this.first[split] + k] = shares[k];
    }
  }

  /** Gives the parts of one split to another that has none. */
  move(from: number, to: number): void {
    for (const field of [this.first, this.count, this.room])
      [field[to], field[from]] = [field[from], 0];
  }
}
