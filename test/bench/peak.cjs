// Preloaded into a Node process, writes its peak memory in bytes to descriptor 3.
process.on("exit", () => {
  const bytes = process.resourceUsage().maxRSS * 1024;
  process.getBuiltinModule("node:fs").writeSync(3, String(bytes));
});
