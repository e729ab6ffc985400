// Why a task waits, in the words of `squeue`. They are those of job_state_reason.c in Slurm's source,
// and the sentences that the controller puts in the place of some.

/** Reasons that no wait will change. Those that other jobs, time or an administrator's routine end are not here. */
const NEVER_STARTS: { reason: RegExp; advice: string; isOfPartition?: true }[] = [
  {
    reason: /^(Partition(TimeLimit|NodeLimit|Config)|MaxMemPerLimit|BadConstraints)\b/,
    advice: "Ask for what the partition allows, as with --sbatch=--time=60, or name another.",
    isOfPartition: true,
  },
  {
    reason: /^(QOS|Account)NotAllowed\b|(not permitted to|can't) use this partition/,
    advice: "Name another partition, account or QOS with --sbatch.",
    isOfPartition: true,
  },
  {
    reason: /^((QOS|Assoc)Max\w+Per(Job|Node)(Limit)?|QOSMin\w+)\b/,
    advice: "Ask for what your account and QOS allow, as with --sbatch=--time=60, or name others.",
    isOfPartition: true,
  },
  {
    reason: /^Invalid(Account|QOS)\b/,
    advice: "Name an account and a QOS that you may use, as with --sbatch=--account=NAME.",
  },
  {
    reason: /^DependencyNeverSatisfied\b/,
    advice: "The job that they depend on did not end as --dependency asks.",
  },
  {
    reason: /^Reservation(Deleted|Invalid| .* (was deleted|is invalid))/,
    advice: "Name another reservation, or none.",
  },
  { reason: /^DeadLine\b/, advice: "Give a later --deadline, or ask for less time." },
  {
    reason: /^(JobHoldMaxRequeue|BurstBufferOperation)\b|failed requeued held/,
    advice: "Slurm failed to launch them, and holds them. Tell the cluster's administrator.",
  },
];

/**
 * What to do about a reason for which a task would never start; nothing if it may yet start. Slurm gives
 * one reason for all of a job's partitions, so with several a refusal by one of them proves nothing.
 */
export function adviceOn(reason: string, hasSeveralPartitions: boolean): string | undefined {
  const found = NEVER_STARTS.find((own) => own.reason.test(reason));
  return found?.isOfPartition && hasSeveralPartitions ? undefined : found?.advice;
}

export function namesSeveralPartitions(sbatch: string[], byDefault = ""): boolean {
  const named = [...sbatch.join(" ").matchAll(/(?:^| )(?:--partition[= ]|-p ?)(\S+)/g)];
  return (named.at(-1)?.[1] ?? byDefault).includes(",");
}
