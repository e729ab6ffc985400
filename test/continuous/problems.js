// Problems with closed forms. Each has its value from the start, and perhaps the first decision.
const { log, sqrt, exp } = Math;

/** The cost to go `p x² + c` of x' = a x + u + noise with cost x² + r u², `steps` before a last cost of `p x²`. */
function riccati({ a, r, discount = 1, variance = 0, spread = 0, steps = 2000, p = 0 }) {
  let [c, gain] = [0, 0];
  for (let step = 0; step < steps; step++) {
    c = discount * (c + p * variance);
    gain = (-discount * p * a) / (r + discount * p * (1 + spread));
    p = 1 + discount * p * a * (a + gain);
  }
  return { p, c, gain };
}

function greatest(f, low, high) {
  for (let step = 0; step < 200; step++) {
    const [a, b] = [(2 * low + high) / 3, (low + 2 * high) / 3];
    if (f(a) < f(b)) low = a;
    else high = b;
  }
  return { at: low, height: f(low) };
}

const cake = (utility, objective, more = "") => `state k within 0..10
  action eaten within 0..k
  next k = k - eaten
  reward joy = ${utility}
  maximize total joy, ${objective}
  start k = 10
  ${more}`;

export const fishery = (action, left, objective = "total catch, discount 0.95") => `
  state stock within 0..300
  action ${action}
  random weather ~ uniform(min: 0.8, max: 1.2)
  let left = ${left}
  next stock = weather * 1.8 * left / (1 + 0.008 * left)
  reward catch = stock - left
  maximize ${objective}
  start stock = 100
`;

const regulator = (next, objective, start = "= 1.5") => `state x within -5..5
  action u within -4..4
  random w ~ normal(mean: 0, sd: 0.3)
  next x = ${next}
  reward cost = x ^ 2 + 2 * u ^ 2
  minimize ${objective}
  start x ${start}`;

const growth = (shock) => `state output within 0.05..5
  action share within 0.01..0.99
  ${shock}
  next output = ((1 - share) * output) ^ 0.4 * shock
  reward utility = log(share * output)
  maximize total utility, discount 0.96
  start output = 1`;

const recruits = (left) => (1.8 * left) / (1 + 0.008 * left);
const reed = (discount) => (sqrt(1.8 * discount) - 1) / 0.008;
export const escapement = reed(0.95);
export const fisheryValue = 100 - escapement + 19 * (recruits(escapement) - escapement);
const growthValue = (meanLog) =>
  (log(0.616) + (0.384 * log(0.384) + 0.96 * meanLog) / 0.616) / 0.04;
const lq = { a: 1.1, r: 2, variance: 0.09 };
const discounted = riccati({ ...lq, discount: 0.95 });
const finite = riccati({ ...lq, steps: 12, p: 5 });
const wobbly = riccati({ a: 0.9, r: 2, discount: 0.9, spread: 0.09 });
const stocked = (10 * (3 - 1)) / (3 - 0.9);
const unsold = stocked ** 2 / 20;
const reservation = greatest((w) => -Math.abs(10 * w - 0.2 - 4.5 * (1 + w * w)), 0, 1).at;
const timber = (age) => age ** 2 * exp(-age / 20);
const faustmann = greatest((age) => timber(age) / (1.03 ** age - 1), 1, 60);
const forest = (objective) => `action age within 1..100
  duration = age
  reward timber at end = age ^ 2 * exp(-age / 20)
  state stand in {bare}
  next stand = bare
  maximize ${objective}
  start stand = bare`;

export const PROBLEMS = {
  "a cake": [cake("sqrt(eaten)", "discount 0.9"), sqrt(10 / 0.19), { eaten: 1.9 }],
  "a cake with a pole at 0": [cake("log(eaten)", "discount 0.9"), 90 * log(0.9), { eaten: 1 }],
  "a cake with a stronger pole": [
    cake("-1 / eaten", "discount 0.81"),
    -1 / (0.1 ** 2 * 10),
    { eaten: 1 },
  ],
  "a cake with a very strong pole": [
    cake("-1 / eaten ^ 4", "discount 0.9 ^ 5"),
    -1 / (0.1 ** 5 * 10 ** 4),
    { eaten: 1 },
  ],
  "Levhari and Srinivasan's savings, with a pole after the decision": [
    `state k within 0..200
    action eaten within 0..k
    random interest ~ lognormal(meanlog: 0.005, sdlog: 0.1)
    next k = interest * (k - eaten)
    reward joy = -1 / eaten
    maximize total joy, discount 0.81
    start k = 10`,
    -10,
    { eaten: 1 },
  ],
  "a cake with a horizon": [
    cake("sqrt(eaten)", "discount 0.9, horizon 5"),
    sqrt((10 * (1 - 0.81 ** 5)) / 0.19),
    { eaten: 1.9 / (1 - 0.81 ** 5) },
  ],
  "a cake that must be eaten at once": [cake("eaten", "discount 0.9"), 10, { eaten: 10 }],
  "a cake with a ration": [
    cake("eaten", "discount 0.9", "require eaten <= 3"),
    3 * 2.71 + 0.729,
    { eaten: 3 },
  ],
  "Brock and Mirman's growth": [
    growth("random shock ~ lognormal(meanlog: 0, sdlog: 0.1)"),
    growthValue(0),
    { share: 0.616 },
  ],
  "growth with an unknown, at fixed weights": [
    growth("unknown shock ~ categorical {0.8: 0.25, 1.3: 0.75}\n learning passive"),
    growthValue(0.25 * log(0.8) + 0.75 * log(1.3)),
    { share: 0.616 },
  ],
  "Reed's escapement as an amount": [
    fishery("harvest within 0..stock", "stock - harvest"),
    fisheryValue,
    { harvest: 100 - escapement },
  ],
  "Reed's escapement as a share": [
    fishery("rate within 0..1", "stock * (1 - rate)"),
    fisheryValue,
    { rate: 1 - escapement / 100 },
  ],
  "the greatest sustained yield, beside a trap at 0": [
    fishery("harvest within 0..stock", "stock - harvest", "average catch"),
    recruits(reed(1)) - reed(1),
    { harvest: 100 - reed(1) },
  ],
  "an autoregression": [
    `state z within -3..3
    next z ~ normal(mean: 0.9 * z, sd: 0.2)
    reward square = z ^ 2
    maximize average square
    start z = 0`,
    0.04 / 0.19,
  ],
  "an unstable regulator": [
    regulator("1.1 * x + w + u", "total cost, discount 0.95"),
    2.25 * discounted.p + discounted.c,
    { u: 1.5 * discounted.gain },
  ],
  "a regulator from a random start": [
    regulator("1.1 * x + u + w", "total cost, discount 0.95", "~ normal(mean: 1, sd: 0.5)"),
    1.25 * discounted.p + discounted.c,
  ],
  "a regulator in the long run": [
    regulator("1.1 * x + u + w", "average cost"),
    0.09 * riccati(lq).p,
  ],
  "a regulator with a last cost": [
    regulator("1.1 * x + u + w", "total cost, horizon 12\n terminal cost = 5 * x ^ 2"),
    2.25 * finite.p + finite.c,
    { u: 1.5 * finite.gain },
  ],
  "a regulator whose control is noisy": [
    regulator("0.9 * x + u * (1 + w)", "total cost, discount 0.9"),
    2.25 * wobbly.p,
    { u: 1.5 * wobbly.gain },
  ],
  "two states and two actions": [
    `state x[1..2] within -4..4
    action u[1..2] within -3..3
    random w[1..2] ~ normal(mean: 0, sd: 0.2)
    next x[1] = 0.9 * x[1] + 0.2 * x[2] + u[1] + w[1]
    next x[2] = 0.8 * x[2] + u[2] + w[2]
    reward cost = x[1] ^ 2 + x[2] ^ 2 + 0.5 * u[1] ^ 2 + 2 * u[2] ^ 2
    minimize total cost, discount 0.9
    start x[1] = 1, x[2] = -0.5`,
    2.613365,
    { "u[1]": -0.54889, "u[2]": 0.15907 },
  ],
  "a control that saturates, with a kink at each whole number": [
    `state x within -4..5
    action u within -1..1
    next x = x + u
    reward cost = abs(x)
    minimize total cost, discount 0.9
    start x = 3.02`,
    3.02 + 0.9 * 2.02 + 0.81 * 1.02 + 0.729 * 0.02,
    { u: -1 },
  ],
  "a base stock with lost sales": [
    `state held within 0..15
    action order within 0..15 - held
    random demand ~ uniform(min: 0, max: 10)
    next held = max(0, held + order - demand)
    reward profit = 3 * min(demand, held + order) - order
    maximize total profit, discount 0.9
    start held = 0`,
    (3 * (stocked - unsold) - stocked + 0.9 * unsold) / 0.1,
    { order: stocked },
  ],
  "McCall's search, with a listed action": [
    `state wage within 0..1
    state hired in bool
    action accept in bool
    random offer ~ uniform(min: 0, max: 1)
    next hired = accept
    next wage = offer
    stop when hired
    reward income = if accept then 10 * wage else 0.2
    maximize total income, discount 0.9
    start wage = 0.3, hired = false`,
    10 * reservation,
    { accept: false },
  ],
  "a walk to a stop, without a discount": [
    `state far within 0..3
    action stride within 0..1
    next far = max(0, far - stride)
    stop when far <= 0
    reward cost = 1 + 4 * stride ^ 2
    minimize total cost
    start far = 2.3`,
    5 + (4 * 2.3 ** 2) / 5,
    { stride: 0.46 },
  ],
  "a stop at a threshold": [
    `state x within -1..2
    action effort within 0..1
    random luck ~ uniform(min: 0, max: 1)
    next x = luck + effort - 0.5
    stop when x < 0.13
    reward r = 1 - effort
    maximize total r, discount 0.9
    start x = 1`,
    0.37 / 0.1,
    { effort: 0.63 },
  ],
  "a reward in a narrow band of states": [
    `state x within 0..100
    next x ~ uniform(min: 0, max: 100)
    reward r = if 41.3 < x < 41.4 then 1000 else 0
    maximize total r, discount 0.5
    start x = 0`,
    1,
  ],
  "Kelly's bets": [
    `state wealth within 0.01..100
    action stake within 0..0.9
    random wins ~ bernoulli(0.7)
    next wealth = wealth * (if wins then 1 + stake else 1 - stake)
    terminal utility = log(wealth)
    maximize total utility, horizon 4
    start wealth = 1`,
    4 * (0.7 * log(1.4) + 0.3 * log(0.6)),
    { stake: 0.4 },
  ],
  "a narrow peak beside a broad one": [
    `state s in {only}
    action a within 0..1
    next s = only
    reward r = max(1 - (a - 0.3) ^ 2, 1.01 - 1e8 * (a - 0.917) ^ 2)
    maximize total r, horizon 1
    start s = only`,
    1.01,
    { a: 0.917 },
  ],
  "a narrow peak that moves with the state, and acts through a chance": [
    `state x within 0.1..0.9
    state won in bool
    action a within 0..1
    next x = x
    next won ~ bernoulli(0.2 + 0.7 * exp(-1e7 * (a - x) ^ 2))
    reward r = won - 0.1 * a
    maximize total r, discount 0.5
    start x = 0.637, won = false`,
    0.9 - 0.2 * 0.637,
    { a: 0.637 },
  ],
  "the curved edge of a `require`": [
    `state room within 1..2
    action a[1..2] within -3..3
    require a[1] ^ 2 + a[2] ^ 2 <= room ^ 2
    next room = room
    reward r = a[1] + 2 * a[2]
    maximize total r, discount 0.5
    start room = 1.3`,
    2 * 1.3 * sqrt(5),
    { "a[1]": 1.3 / sqrt(5), "a[2]": 2.6 / sqrt(5) },
  ],
  "three actions that share a budget": [
    `state s in {only}
    action spent[1..3] within 0..6
    require sum(spent[k] for k in 1..3) <= 6
    next s = only
    reward r = sum(k * log(spent[k]) for k in 1..3)
    maximize total r, horizon 1
    start s = only`,
    2 * log(2) + 3 * log(3),
    { "spent[1]": 1, "spent[2]": 2, "spent[3]": 3 },
  ],
  "a listed and a continuous action, with a narrow range allowed": [
    `state s in {only}
    action opens in bool
    action size within 0..10
    require not opens or 7.01 <= size <= 7.02
    next s = only
    reward r = if opens then size - 5 else 1 - size
    maximize total r, discount 0.5
    start s = only`,
    4.04,
    { opens: true, size: 7.02 },
  ],
  "Faustmann's rotation": [
    forest("total timber, discount 1 / 1.03"),
    faustmann.height,
    { age: faustmann.at },
  ],
  "the rotation with the greatest mean increment": [
    forest("average timber"),
    timber(20) / 20,
    { age: 20 },
  ],
  "seasons, in which one holds the other's decision": [
    `state stock within 0..300
    stage year {
      action left within 0..stock
      reward catch = stock - left
      goto spawning
      stage spawning {
        next stock = 1.8 * left / (1 + 0.008 * left)
        goto year
      }
    }
    maximize total catch, discount 0.95
    start year, stock = 100`,
    fisheryValue,
    { left: escapement },
  ],
};
