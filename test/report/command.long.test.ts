import { readFileSync } from "node:fs";
import { pathToFileURL } from "node:url";
import axe from "axe-core";
import { describe, expect, test } from "vitest";
import { folder, root } from "../model/support.js";
import { describeInBrowser } from "../support/browser.js";
import { BANDIT, CULLED, FADING, HOSTILE, hostileFiles, MURKY } from "./support.js";

const WALK = `
  # Chance of a step up.
  param up = 0.5 within 0..1
  state n in 0..4
  random rises ~ bernoulli(up)
  next n = clamp(n + 2 * rises - 1, 0, 4)
  stop when n == 0 or n == 4
  terminal top = n == 4`;
const CHOICE = `
  state n in 0..2
  action take in 0..2
  require take <= n
  next n = min(n - take + 1, 2)
  reward harvest = take
  reward strain = take ^ 2
  start n = 1`;

const { mdpc, node, json, path, read, list, write } = folder({
  ...hostileFiles,
  "m.mdp": FADING,
  "culled.csv": CULLED,
  "walk.mdp": `${WALK}\nmaximize total top`,
  "aimless.mdp": `${WALK}\nstart n = 2`,
  "rules.mdp": `${CHOICE}
    maximize total harvest, horizon 4
    policy never { take = 0 }
    policy greedy { take = 2 }`,
  "limited.mdp": `${CHOICE}\nmaximize total harvest, horizon 1\nsubject to total strain <= 0.25`,
  "fishery.mdp": `${readFileSync("examples/fishery.mdp", "utf8")}
    policy current { quota = min(2, stock - 1) }`,
  "nested.mdp": `
    terminal money = 100
    stage life {
      reward money = -7 # a gilt
        - 1
      goto year(age: 1)
      stage year {
        state age in 1..2
        stop when age == 2
        terminal money = 20 * age
        goto year(age: 2)
      }
    }
    maximize total money
    start life`,
  "fast-clock.cjs": `for (const clock of [Date, performance]) {
    const [now, began] = [clock.now.bind(clock), clock.now()];
    clock.now = () => began + 1000 * (now() - began);
  }`,
  "fading.mdp": `
    state alive in bool
    next alive ~ bernoulli(0.9999999999 * alive)
    reward r = alive
    maximize average r
    start alive = true`,
  "bandit.mdp": BANDIT,
  "murky.mdp": MURKY,
  "plots.mdp": `# Which plots to weed.
    set Plot = 1..2
    param worth[Plot] = [1, 5]
    # Whether it rained last week.
    state wet in bool
    # Whether weeds are few.
    state weeds[Plot] "thousand plants" in 0..1
    # Hours of hoeing.
    action hoe[Plot] in 0..1
    next wet = wet
    next weeds[p in Plot] = weeds[p]
    reward gain = sum((worth[p] - 2) * hoe[p] for p in Plot)
    reward hours = sum(hoe[p] for p in Plot)
    maximize total gain, horizon 1
    subject to total hours <= 3
    start wet = false, weeds[Plot] = 1`,
  "staged.mdp": `
    time in "days"
    stage buy {
      reward profit "€" = -1000
      goto feed
    }
    stage feed {
      action ration in {rich, plain}
      duration = 100
      reward profit = -50 * (ration == rich)
      goto sell(fat: ration == rich)
    }
    stage sell {
      state fat in bool
      action market in {near, far}
      reward profit = 2000 + 500 * fat - 30 * (market == far)
      goto buy
    }
    maximize total profit, discount exp(-0.08 / 365)
    start buy`,
  "lets.mdp": `
    state a in 0..5
    state b in 0..5
    action go in bool
    let half = a / 2
    let opaque = 2 * half + b
    next a ~ choice(0..5)
    next b ~ choice(0..5)
    reward r = go * (opaque - 4.5)
    maximize total r, discount 0.5
    start a = 0, b = 0`,
  "paid.csv": "day,pull,paid\ntrue,risky,true\nfalse,,\n",
});

let count = 0;
async function report(line, ...more) {
  const file = `${count++}.html`;
  const result = await json(`report --extra-time 100 ${line} -o ${file} --runs 40`, ...more);
  const html = result.files ? read(file) : "";
  const text = html
    .replace(/<(script|style)\b.*?<\/\1>/gs, "")
    .replace(/<\/?(code|strong)>/g, "")
    .replace(/<[^>]*>/g, " ")
    .replace(/&#(\d+);/g, (_, code) => String.fromCharCode(code))
    .replace(/\s+/g, " ");
  return { ...result, file, text, parts: result.leftOut?.map(({ part }) => part) };
}

describe.concurrent("report", () => {
  test.each(["std:anderson", "bandit.mdp"])(
    "on %s is the same where the clock runs 1,000 times as fast, though work runs short",
    async (model) => {
      const [usual, hurried] = [`${count++}.html`, `${count++}.html`];
      const line = `report ${model} --extra-time 0.2 -o`;
      await mdpc(line, usual, "--threads", "1");
      await node(
        "-r",
        "./fast-clock.cjs",
        `${root}/dist/bin/mdpc.cjs`,
        ...line.split(" "),
        hurried,
      );
      expect(read(usual)).toMatch(/The model was run \d{2,3} times/);
      expect(read(hurried) === read(usual)).toBe(true);
    },
  );

  test("does not pass off runs that have not settled as the long run", async () => {
    const { text } = await report("fading.mdp --extra-time 1");
    expect(text).toContain("The runs had not settled");
    expect(text).not.toContain("stands in for the long run");
  });

  test("says that a policy breaks a limit, and does not praise what it earns", async () => {
    const { text } = await report("fishery.mdp --set risk=0.005");
    expect(text).toContain("policies under which the chance of collapse is at most 0.5%");
    expect(text).toMatch(/to be 0\.6% instead of 0\.5% would gain up to \d/);
    expect(text).toMatch(/policy current breaks the limit that .* at most 0.5%, with [7-9]\d/);
    expect(text).not.toMatch(/more than the best policy/);
    expect(text).toContain("But collapse is not discounted");
    expect(text).toContain("policy current { quota = min(2, stock - 1) }");
  });

  test("promises no limit from a situation other than the start", async () => {
    const { text } = await report("fishery.mdp --at stock=1");
    expect(text).toMatch(
      /no limit is promised.* from the situation above, collapse comes to \d.*%/,
    );
    expect(text).not.toMatch(/(keeps|breaks) the limit/i);
  });

  test("lists each formula of a reward once, in the stage that has it", async () => {
    expect((await report("nested.mdp")).text).toContain(
      "Formula money when the process ends 100 money life -7 - 1 money year, when the process ends 20 * age Made by",
    );
  });

  test("leads with the decision and its worth, and compares the policies that can be followed", async () => {
    const { status, value, text, leftOut } = await report("rules.mdp");
    expect([status, value]).toEqual([0, 4]);
    expect(text).toMatch(
      /n is 1\. Set take to 0\. Why .* set take to 1, which would be just as good.* is worth 4\. /,
    );
    expect(text).toContain("the policy never earns 4 less than the best policy");
    expect(leftOut).toMatchObject([{ why: expect.stringContaining("`greedy`") }]);
    expect(text).toContain("The policy greedy takes a decision that a require forbids.");
  });

  test("without a start there is no headline, unless --at gives one; --set is shown", async () => {
    const [bare, placed] = await Promise.all([
      report("walk.mdp"),
      report("walk.mdp --at n=2 --set up=0.75"),
    ]);
    expect([bare.value, bare.parts]).toEqual([null, ["The simulation"]]);
    expect(placed.parts).toEqual([]);
    // The gambler's ruin: (1 - 1/9) / (1 - 1/81).
    expect(placed.text).toContain("from now, puts the chance of “top” at 90%. ");
    expect(placed.text).toContain("up 0.75 (set for this report) Chance of a step up.");
  });

  test("without an objective there are still paths", async () => {
    const { status, parts, text } = await report("aimless.mdp");
    expect([status, parts]).toEqual([0, ["The best policy"]]);
    expect(text).toContain("How 40 simulated futures unfold.");
  });

  test("a limit has its level, its price and its lots", async () => {
    const { text } = await report("limited.mdp");
    expect(text).toContain("Draw lots: set take to 0 (75%) or set take to 1 (25%).");
    expect(text).toContain("strain to be 0.26 instead of 0.25 would gain up to 0.01 (4%)");
  });

  test("a staged model leads with its first real decisions, in its own units", async () => {
    const { text } = await report("staged.mdp");
    expect(text).toMatch(
      /first decision comes in the stage “feed”\. Choose “rich” as the ration\. .* “sell”, when fat is true\. Choose “near” as the market\./,
    );
    expect(text).toMatch(/“far” as the market, which would lose €30 /);
    expect(text).toMatch(/is worth €\d\d,\d{3}\. .* discounted at 8% a year/);
  });

  test("looks no further ahead than it can learn, and simulates with the beliefs held", async () => {
    const { status, text } = await report("murky.mdp --extra-time 1");
    expect(status).toBe(0);
    expect(text).toContain("Say yes to sown.");
    expect(text).toContain("Beliefs stay as they are today");
    expect(text).not.toMatch(/is learnt|with learning/);
  });

  test("the opening explains its names, names numbered members, and gives a slack limit's level", async () => {
    const { text } = await report("plots.mdp --extra-time 0");
    expect(text).toContain(
      "weeds is 1,000 plants for every plot and it is not so that it rained last week. Set hoe (plot 1) to 0 and hoe (plot 2) to 1. hoe: Hours of hoeing. weeds: Whether weeds are few. Why",
    );
    expect(text).toContain("would gain nothing, and the expected total of hours comes to 1.");
  });

  test("tells a belief as a chance, and weighs what comes at once against what comes later", async () => {
    const { text } = await report("std:sumatran-tiger --extra-time 3");
    expect(text).toContain("If the chance that tigers remain is under 9%, choose “surrender”");
    expect(text).not.toContain("extant: Whether");
    expect(text).toMatch(/would bring \$18,800 at once, but lose \$6\d,\d00 later/);
    expect(text).toContain("tigers remain one year on would be 90% instead of 94.2%");
  });

  test("its rules ask about no `let` that the page cannot explain", async () => {
    const [{ text }, { stdout }] = await Promise.all([
      report("lets.mdp"),
      mdpc("explain lets.mdp --rules"),
    ]);
    expect(stdout).toContain("opaque");
    expect(/Rules are easier.*?Following them/.exec(text)[0]).not.toContain("opaque");
  });

  test("records set the beliefs and the present state", async () => {
    const { text } = await report("bandit.mdp --data paid.csv");
    // 0.3 × 0.8 against 0.7 × 0.2.
    expect(text).toContain(
      "day is false. As far as is known, arm is bad (36.8%) or good (63.2%). Choose “risky” as the pull.",
    );
    expect(text).toContain("How beliefs may move");
  });

  test("with no time for extras, each is said to be left out", async () => {
    const { status, parts, text } = await report("bandit.mdp --extra-time 0");
    expect(status).toBe(0);
    expect(parts).toEqual(
      expect.arrayContaining(["Simple rules", "Maps for other beliefs", "The simulation"]),
    );
    for (const part of parts)
      expect(text).toContain(`${part}. It needs more work than the 0 seconds`);
    expect(text).not.toContain("found none");
  });

  test("a wrong call leaves no file, and replaces no input", async () => {
    const { status, file } = await report("rules.mdp --policy nevre");
    expect([status, list().filter((name) => name.includes(file))]).toEqual([2, []]);
    write("model.html", WALK);
    expect((await json("report model.html -o model.html")).status).toBe(2);
    expect(read("model.html")).toBe(WALK);
  });
});

test("docs/fire-policy.svg is what `solve std:fire --plot` writes", async () => {
  expect((await mdpc("solve std:fire --plot fire.svg")).status).toBe(0);
  expect(read("fire.svg")).toBe(readFileSync("docs/fire-policy.svg", "utf8"));
});

test("--plot writes only SVG and PNG", async () => {
  const { status, stderr } = await mdpc("simulate std:fire --plot fire.pdf");
  expect([status, list().includes("fire.pdf")]).toEqual([2, false]);
  expect(stderr).toContain("should end in .svg");
});

test("fit --plot draws both kinds of mean", async () => {
  const line = "fit m.mdp --data culled.csv --by animal --time age --estimate level --plot fit.svg";
  expect(await mdpc(line)).toMatchObject({ status: 0, stderr: "" });
  for (const text of ["yield", "age", "raw", "fitted"])
    expect(read("fit.svg")).toContain(`>${text}<`);
});

/** What a reader finds at a place on the first map, given as shares of its axes. */
async function lookAt(page, across, up) {
  await page.waitForSelector(".maps[aria-busy=false]");
  const frame = page.locator(".maps .role-frame .background").first();
  await frame.scrollIntoViewIfNeeded();
  const box = await frame.boundingBox();
  const point = [box.x + across * box.width, box.y + (1 - up) * box.height];
  await page.mouse.move(...point);
  return page.evaluate(([x, y]) => {
    const chart = document.querySelector(".maps .chart");
    const cell = [...chart.querySelectorAll(".mark-rect path")].find((mark) => {
      const { left, right, top, bottom } = mark.getBoundingClientRect();
      return left < x && x < right && top < y && y < bottom;
    });
    const symbols = [...chart.querySelectorAll(".role-legend-symbol path")];
    const entry = symbols.findIndex(
      (own) => own.getAttribute("fill") === cell.getAttribute("fill"),
    );
    return {
      legend: chart.querySelectorAll(".role-legend-label text")[entry].textContent,
      readout: document.querySelector(".readout").textContent,
    };
  }, point);
}

describeInBrowser("a report in Chromium", (open) => {
  async function opened(model, file) {
    expect((await mdpc(`report ${model} --extra-time 100 --runs 30 -o ${file}`)).status).toBe(0);
    const url = pathToFileURL(path(file)).href;
    const seen = await open(url, { offline: true });
    seen.page.setDefaultTimeout(90_000);
    await seen.page.waitForSelector("body[aria-busy=false]");
    return { ...seen, url };
  }

  test("its maps agree with `solve --at`, whatever the selectors say, and it asks for nothing", async () => {
    const { page, errors, requests, url } = await opened("std:fire", "fire.html");
    const places = [
      [6, 6, 0],
      [6, 7, 0],
      [5, 12, 0],
      [6, 7, 45],
      [6, 12, 20],
    ];
    const named = places.map(([a, y, t]) => `--at abundance=${a},years=${y},time=${t}`);
    const { at } = await json(`solve std:fire ${named.join(" ")}`);
    expect([at[1], at[3]].map(({ action }) => action.treatment)).toEqual(["burn", "wait"]);
    for (const [k, [abundance, years, time]] of places.entries()) {
      await page.selectOption("select[name=time]", String(time));
      const { action, value, tied } = at[k];
      const tie = tied ? " (another decision is as good)" : "";
      expect(await lookAt(page, (years + 0.5) / 13, (abundance + 0.5) / 7)).toEqual({
        legend: action.treatment,
        readout: `At years = ${years}, abundance = ${abundance}: treatment = ${action.treatment}${tie}; value ${Number(value.toPrecision(6))} years.`,
      });
    }

    await page.selectOption("select[name=across]", "time");
    await page.selectOption("select[name=years]", "7");
    expect((await lookAt(page, 0.5 / 50, 6.5 / 7)).legend).toBe("burn");
    expect((await lookAt(page, 45.5 / 50, 6.5 / 7)).legend).toBe("wait");
    expect(await page.locator(".chart:not(:has(svg path))").count()).toBe(0);
    expect([errors, requests]).toEqual([[], [url]]);
  });

  test("it passes axe, can be read by keyboard, and fits a phone", async () => {
    const { page, errors } = await opened("fishery.mdp", "phone.html");
    await page.evaluate(axe.source);
    const faults = () =>
      page.evaluate(async () => {
        const scaleOf = (text) => Math.hypot(text.getScreenCTM().a, text.getScreenCTM().b);
        const sizes = [...document.querySelectorAll("svg text")].map(
          (text) => parseFloat(getComputedStyle(text).fontSize) * scaleOf(text),
        );
        const { scrollWidth, clientWidth } = document.documentElement;
        return [
          ...(await window.axe.run()).violations.map(({ id }) => id),
          ...(Math.min(...sizes) < 11 ? ["small text"] : []),
          ...(scrollWidth > clientWidth ? ["too wide"] : []),
        ];
      });
    expect(await faults()).toEqual([]);

    while (!(await page.locator(".maps .chart:focus").count())) await page.keyboard.press("Tab");
    for (const key of ["ArrowUp", "ArrowRight"]) await page.keyboard.press(key);
    expect(await page.textContent(".readout")).toMatch(/^At time = 1, stock = 4: quota = 2;/);

    await page.setViewportSize({ width: 390, height: 800 });
    await expect.poll(faults, { timeout: 60_000 }).toEqual([]);
    expect(errors).toEqual([]);
  });

  test("names, labels and comments stay text, and no other script can run", async () => {
    const { page, errors, requests, url } = await opened("hostile.mdp", "hostile.html");
    for (const [k, label] of HOSTILE.entries()) {
      const { readout } = await lookAt(page, (k + 0.5) / 4, 0.25);
      expect(readout).toContain(`datum = ${label}, constructor = false: __proto__ = ${label};`);
    }
    expect(await page.locator(".chart text").allTextContents()).toContain(HOSTILE[1]);
    expect(await page.locator("option").allTextContents()).toContain(`surely ${HOSTILE[0]}`);
    expect(await page.textContent("header p")).toBe("<script>alert(3)</script><!-- about");
    expect(await page.locator("img, a[href^=http], script").count()).toBe(2);
    expect([errors, requests]).toEqual([[], [url]]);
    await expect(page.addScriptTag({ content: "window.ran = true" })).rejects.toThrow(
      /Content Security/,
    );
  });

  test("they stay text in a plot too", async () => {
    await mdpc("simulate hostile.mdp --policy prototype --runs 5 --plot hostile.svg");
    const { page, errors } = await open(pathToFileURL(path("hostile.svg")).href);
    expect(await page.locator("text").allTextContents()).toContain(HOSTILE[3]);
    expect([errors, await page.locator("parsererror, img, script").count()]).toEqual([[], 0]);
  });
});
