// The calls whose JSON is pinned. They run in a folder that holds a copy of examples/ and of files/.
const FIRE_AT = "--at abundance=6,years=7";
const LITTERS = "--data simulated-litters.csv --by sow --time parity";
const SURVEY = "--data simulated-survey.csv --time year";

/** Their numbers do not depend on random draws. */
const EXACT = [
  "check std:fire std:fire-patches std:anderson std:mallard std:sumatran-tiger std:sow std:litter-size",
  "check std:black-duck std:mallard-stocks std:black-duck-regions",
  "check 2-mistake.mdp",
  "fmt --check 3-fire.mdp",
  `solve std:fire ${FIRE_AT}`,
  "solve std:fire-patches",
  "solve std:anderson",
  "solve pond.mdp --refine",
  `solve std:mallard ${SURVEY}`,
  "solve std:mallard-stocks",
  "solve std:black-duck",
  "solve std:sumatran-tiger --at extant:true=0.2",
  "solve std:sow",
  "solve fishery.mdp",
  "solve fishery.mdp --trade-off collapse",
  "solve weed.mdp --points 11 --save again.solution",
  "evaluate std:fire --steps 2",
  "evaluate std:anderson --steps 2",
  "evaluate std:sumatran-tiger --steps 2",
  "evaluate std:sow --steps 2",
  "explain std:fire",
  `explain std:fire ${FIRE_AT}`,
  `update std:mallard ${SURVEY}`,
  `update std:litter-size ${LITTERS}`,
  "voi weed.mdp",
  `fit std:litter-size ${LITTERS} --estimate sigma,tau`,
  "rank std:fire --data patches.csv --by patch --cull treatment=burn",
  `sweep std:fire --vary stay=0.4,0.5 ${FIRE_AT} --out stay.csv`,
  "export std:fire -o fire.npz",
  "import machine.pomdp -o machine.mdp",
  "compile std:fire -o fire.mjs",
  "report std:fire -o fire.html",
  "init",
  "init anderson",
];

/** Of these only the means that have a standard error are compared. */
const SAMPLED = [
  "simulate 4-rules.mdp --policy optimal --policy never --runs 200",
  "simulate std:mallard --steps 3 --runs 30",
  "simulate std:sumatran-tiger --steps 20 --runs 200",
  "simulate std:sow --steps 100 --runs 50",
  "simulate std:black-duck-regions --policy steps --steps 5 --runs 50",
  "search std:fire --method fitted --effort 0.05",
];

export const CALLS = [
  ...EXACT.map((line) => ({ line, isSampled: false })),
  ...SAMPLED.map((line) => ({ line, isSampled: true })),
];
