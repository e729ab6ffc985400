# As calls.js. The time includes the start of the mdpc process.
library(mdpc)
options(mdpc.progress = FALSE)
use <- commandArgs(TRUE)[1]
count <- as.integer(commandArgs(TRUE)[2])
began <- proc.time()[[3]]
fire <- mdp_model("std:fire")
if (use == "solves") {
  for (k in seq_len(count)) solution <- solve(fire, params = list(stay = 0.5 * k / count))
} else {
  solution <- solve(fire, objective = paste("maximize total extant, discount 0.96, horizon", count))
  stopifnot(nrow(as.data.frame(solution)) == 91 * count)
}
cat(sprintf('{"seconds": %f, "value": %.17g}\n', proc.time()[[3]] - began, solution$value))
