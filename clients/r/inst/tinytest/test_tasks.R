# Tables in and out, errors, and the life of the process.
PEST <- "param spread = 0.4 within 0..1
param price = 2
state pests in 0..3
action spray in bool
random grows ~ bernoulli(spread)
next pests = if spray then 0 else min(pests + grows, 3)
reward cost = pests + price * spray
reward sprays = spray
minimize total cost, discount 0.8
start pests = 0
"
pest <- mdp_model(PEST)
value <- solve(pest)$value
caught <- function(work) tryCatch(work, condition = identity)

# A policy has factors, logicals and gaps.
policy <- as.data.frame(mdp_solve("state s in {l\u014dw, high, gone}\naction a in bool
  next s = gone\nstop when s == gone\nreward r = a\nmaximize total r"))
expect_identical(levels(policy$s), c("l\u014dw", "high", "gone"))
expect_identical(policy$a, c(TRUE, TRUE, NA))

# A large table comes whole.
policy <- mdp_solve("state s in 1..70000\nnext s = s\nreward r = s\nmaximize total r, horizon 1")$policy
expect_identical(policy[c("s", "value")], data.frame(s = 1:70000, value = as.double(1:70000)))

# Data frames stand for tables, and a matrix for an indexed parameter.
fitted <- mdp_fit(pest, data.frame(pests = c(0, 0, 1, 1, 2, NA), spray = FALSE), "spread")
expect_equal(fitted$estimates$value, 0.5, tolerance = 1e-4)
expect_identical(solve(pest, fitted)$value, solve(pest, c(spread = fitted$estimates$value))$value)
expect_identical(solve(pest, at = data.frame(pests = c(0, 3)))$at$spray, c(FALSE, TRUE))
rated <- mdp_model(
  'set kind from "t.csv"\nparam rate[kind] from "t.csv"\nparam by_age[kind, 1..3] = 0\nparam cap = 9
  state s in kind\nnext s = s\nreward r = min(cap, rate[s] + by_age[s, 1])\nstart s = b\nmaximize total r, horizon 1',
  tables = list(t.csv = data.frame(kind = factor(c("a", "b")), rate = c(1, 1 / 3)))
)
expect_identical(solve(rated)$value, 1 / 3)
expect_identical(solve(rated, list(by_age = matrix(1:6, 2)))$value, 1 / 3 + 2)
expect_identical(solve(rated, list(rate = c(b = 20, a = 0), cap = Inf))$value, 20)

# The other tasks.
file <- function(ending) file.path(tempdir(), paste0("pest.", ending))
solve(pest, save = file("solution"))
expect_identical(solve(pest, load = file("solution"))$value, value)
expect_identical(summary(mdp_check(pest))$states, 4L)
expect_equal(min(mdp_trade_off(pest, "sprays", "less")$points$cost), value, tolerance = 1e-5)
expect_equal(sum(mdp_evaluate(pest, steps = 1)$distribution$probability), 3, tolerance = 1e-5)
expect_identical(nrow(simulate(pest, 2, steps = 70)$paths), 2L * 71L)
expect_identical(mdp_explain(pest, list(pests = 3))$choices$loss > 0, c(TRUE, FALSE))
expect_true(startsWith(mdp_rules(pest)$rules$when[1], "pests"))
expect_identical(nrow(mdp_sweep(pest, list(price = 1:9), at = list(pests = 1))$switches), 1L)
found <- mdp_search(pest, effort = 0.01, runs = 20)
expect_equal(mdp_evaluate(pest, policy = found)$rewards$mean[1], value, tolerance = 1e-5)
expect_identical(mdp_report(pest, file("html"), extra_time = 0)$value, value)
mdp_export(pest, file("npz"))
mdp_import(file("npz"), file("mdp"))
expect_identical(nrow(mdp_solve(file("mdp"))$policy), 4L)
unsure <- sub("param spread = 0.4 within 0..1", "unknown spread ~ choice({0.1, 0.9})", PEST)
expect_identical(levels(mdp_voi(c(unsure, "learning passive"), runs = 20)$partial$name), "spread")

steps <- mdp_env(pest, at = list(pests = 3))
expect_identical(steps$reset(), list(pests = 3L))
expect_identical(steps$allowed(), list(list(spray = FALSE), list(spray = TRUE)))
expect_identical(steps$step(list(spray = TRUE))[c("state", "reward")], list(state = list(pests = 0L), reward = 5L))

# Errors are conditions, with the code frame.
fault <- caught(mdp_model("state s in 0..1\nnext s = z"))
expect_inherits(fault, "mdpc_model_error")
expect_true(grepl("> 2 | next s = z", conditionMessage(fault), fixed = TRUE))
expect_identical(fault$diagnostics$line, 2L)
expect_error(solve(pest, time_limt = 1), "Did you mean `time_limit`")
expect_inherits(caught(mdp_check(c(PEST, "param idle = 1"))), "mdpc_warning")
short <- caught(simulate(pest, 1e6, time_limit = 0.5))
expect_inherits(short, "mdpc_not_converged")
expect_true(short$result$runs < 1e6)

# An interrupt stops the work and not the process, and a process that dies is started again.
once_progress_shows <- function(act, work) {
  original <- mdpc:::progress_line
  on.exit(utils::assignInNamespace("progress_line", original, "mdpc"))
  is_done <- FALSE
  show <- function(text) {
    if (nzchar(text) && !is_done) {
      is_done <<- TRUE
      act()
    }
  }
  utils::assignInNamespace("progress_line", function() show, "mdpc")
  caught(work)
}
before <- mdpc:::current_process()
if (.Platform$OS.type == "unix") {
  interrupt <- function() tools::pskill(Sys.getpid(), tools::SIGINT)
  stopped <- once_progress_shows(interrupt, simulate(pest, 1e6, threads = 1))
  expect_inherits(stopped, "mdpc_interrupt")
  expect_true(stopped$result$runs < 1e6)
  expect_identical(unlist(parallel::mclapply(1:2, function(k) solve(pest)$value, mc.cores = 2)), c(value, value))
}
kept <- serialize(solve(pest), NULL)
expect_identical(mdpc:::current_process(), before)
kill <- function() tools::pskill(before$child$get_pid())
expect_inherits(once_progress_shows(kill, simulate(pest, 1e6, threads = 1)), "mdpc_process_error")
expect_identical(nrow(unserialize(kept)$policy), 4L)

# It says how to get Node.
given <- Sys.getenv("MDPC_NODE")
Sys.setenv(MDPC_NODE = tempfile())
expect_error(mdpc:::command(), "https://nodejs.org")
Sys.setenv(MDPC_NODE = given)
