import { chmodSync } from "node:fs";
import { delimiter, join } from "node:path";
import { describe, expect, test } from "vitest";
import { adviceOn, namesSeveralPartitions } from "../../src/cli/sweep/slurm-reasons.js";
import { folder, root } from "../model/support.js";
import { bakery, until } from "./support.js";

test("reasons that no wait ends are told from those that one may", () => {
  const never = `DependencyNeverSatisfied InvalidQOS InvalidAccount MaxMemPerLimit BadConstraints
    PartitionNodeLimit PartitionTimeLimit PartitionConfig QOSNotAllowed AccountNotAllowed
    QOSMaxWallDurationPerJobLimit AssocMaxCpuMinutesPerJobLimit AssocMaxMemPerNode QOSMaxGRESPerJob
    QOSMinGRES QOSMinCpuNotSatisfied ReservationDeleted JobHoldMaxRequeue DeadLine`.split(/\s+/);
  never.push(
    "launch failed requeued held",
    "Reservation lab was deleted",
    "Job's QOS not permitted to use this partition (short allows low not high)",
  );
  const passing = `Priority Resources Dependency BeginTime Reservation Constraints JobHeldUser
    PartitionDown QOSMaxJobsPerUserLimit QOSMaxCpuPerUserLimit AssocMaxJobsLimit AssocGrpCpuLimit
    MaxCpuPerAccount JobArrayTaskLimit`.split(/\s+/);
  passing.push("ReqNodeNotAvail, Reserved for maintenance");
  expect([...never, ...passing].filter((reason) => adviceOn(reason, false))).toEqual(never);
});

test("a refusal by one of several partitions is not final", () => {
  expect(namesSeveralPartitions(["-p", "short,long"])).toBe(true);
  expect(namesSeveralPartitions(["--partition=short", "--comment=a,b"], "short,long")).toBe(false);
  expect(adviceOn("PartitionTimeLimit", true)).toBeUndefined();
  expect(adviceOn("InvalidQOS", true)).toMatch(/QOS/);
});

describe.skipIf(process.platform === "win32").concurrent("on a cluster that starts nothing", () => {
  function sweepWaitingFor(reason) {
    const scripts = {
      sbatch: "",
      scontrol: "",
      scancel: "touch cancelled",
      squeue: `echo 0 PENDING ${reason}`,
    };
    const home = folder({ "m.mdp": bakery });
    for (const [name, script] of Object.entries(scripts)) {
      home.write(`bin/${name}`, `#!/bin/sh\n${script}\n`);
      chmodSync(home.path(`bin/${name}`), 0o755);
    }
    const path = JSON.stringify(home.path("bin") + delimiter);
    home.write("path.cjs", `process.env.PATH = ${path} + process.env.PATH;`);
    const line = "sweep m.mdp --vary fee=1 --slurm --out t.csv".split(" ");
    const running = home.node("-r", "./path.cjs", join(root, "dist/bin/mdpc.cjs"), ...line);
    return { ...home, running };
  }

  test("an array that can never start is cancelled", async () => {
    const { running, list } = sweepWaitingFor("DependencyNeverSatisfied");
    expect(await running).toMatchObject({
      status: 1,
      stderr: expect.stringMatching(/never start the tasks \(DependencyNeverSatisfied\)/),
    });
    expect(list()).toContain("cancelled");
  });

  test("a wait shows its reason, as it goes and at the end", async () => {
    const { running } = sweepWaitingFor("Priority");
    let said = "";
    running.child.stderr.on("data", (text) => (said += text));
    await until(() => said.includes("waiting (Priority)"));
    running.child.kill("SIGINT");
    expect(await running).toMatchObject({
      status: 3,
      stderr: expect.stringMatching(/go on.*waiting \(Priority\)/),
    });
  });
});
