# The tutorial runs, and gives the command's numbers.
grDevices::pdf(NULL)
source(system.file("doc", "mdpc.R", package = "mdpc"), local = TRUE)
grDevices::dev.off()

words <- mdpc:::command()
folder <- tempfile()
dir.create(folder)
run <- function(line, ...) {
  all <- c(words[-1], strsplit(line, " ")[[1]], ..., "--json")
  jsonlite::fromJSON(processx::run(words[1], all, wd = folder)$stdout)
}

expect_identical(burning$value, run("solve std:fire --set stay=0.4")$value)
simulated <- run("simulate std:fire --set stay=0.4 --policy optimal --policy rotation --runs 500")
expect_identical(trial$rewards$mean[1:2], simulated$policies$rewards$extant$mean)

solved <- run("solve std:mallard --time year --data", mdp_example("simulated-survey.csv"))
expect_equal(season$choices$loss, solved$at$choices[[1]]$loss, tolerance = 1e-12)
expect_equal(weights$beliefs$weight[1], solved$beliefs$mortality$additive, tolerance = 1e-12)

records <- c(
  "--data", mdp_example("simulated-herd.csv"), "--by", "Sow", "--time", "Cycle",
  "--column", "parity=Cycle", "--column", "litter=Liveborn"
)
run("fit std:herd-records --column reared=Weaned --out herd.csv --estimate", paste(traits, collapse = ","), records)
ranking <- run(
  "rank std:sow-herd --params herd.csv --column stage=Status", records,
  "--last", "Event date >= 2024-06-09 and Status in {Weaned, Returned}"
)$ranking
expect_identical(cull$ranking$Sow, as.integer(ranking$name))
expect_identical(cull$ranking$retention, ranking$retention)
