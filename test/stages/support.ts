import { modelOf } from "../model/support.js";

export async function exactly(source, objective) {
  return (await modelOf(source, { objective })).solve({
    asDiscretised: true,
    threads: 1,
    tolerance: 1e-10,
  });
}

export async function worth(source, objective) {
  return (await exactly(source, objective)).value;
}

/** Kristensen's two-level cow. */
export const cow = `
set Grade = 0..2
param persists[Grade, Grade] = [[0.6, 0.3, 0.1], [0.2, 0.6, 0.2], [0.1, 0.3, 0.6]]
param usual[1..4] = [3000, 4000, 4000, 3500]
stage cow {
  state merit in Grade
  random opening ~ choice(Grade)
  goto year(parity: 1, grade: opening)
  stage year {
    state parity in 1..4
    state grade in Grade
    action fate in {keep, sell}
    require parity < 4 or fate == sell
    random coming ~ categorical {g: persists[grade, g] for g in Grade}
    random successor ~ choice(Grade)
    reward milk = usual[parity] + 1000 * merit + 1000 * grade
    reward profit = 2 * milk - (if fate == sell then 1000 else 0)
    goto match fate {keep: year(parity: parity + 1, grade: coming), sell: cow(merit: successor)}
  }
}
start cow(merit: 0)
maximize total profit, discount exp(-0.1)`;

/** Has an enclosing action, namesakes in two stages, a lasting state and random durations. */
export const orchard = `
param yield = 4
state price in 1..2
stage planting {
  action variety in {early, late}
  reward profit = -3
  goto growth(size: 1)
  stage growth {
    state size in 1..3
    action spray in bool
    random grows ~ bernoulli(if spray then 0.8 else 0.4)
    duration = if grows then 1 else 2
    next price ~ categorical {price: 0.7, 3 - price: rest}
    reward profit = -spray * size / 2
    goto if size == 3 then harvest(size: if variety == late then big else small)
      else growth(size: size + grows)
  }
  stage harvest {
    state size in {small, big}
    action spray in 0..2
    duration = if variety == late then 3 else 1
    reward fruit = yield + 2 * (size == big) + sqrt(spray)
    reward profit = -0.6 * spray
    reward profit at end = price * fruit
    goto planting
  }
}
policy careful {
  variety = late
  growth.spray = variety == late and size < 3
  harvest.spray = if size == big then 1 else 0
}
start planting, price = 1
maximize total profit, discount 0.9`;
