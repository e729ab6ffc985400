# The model as written, one step at a time.

mdp_env <- function(model, ...) {
  call <- list(model = source_of(model), folder = getwd(), options = plain(list(...)))
  process <- id <- NULL
  open <- function() {
    opener <- current_process()
    answer <- request("environment/open", call, process = opener)
    process <<- opener
    id <<- answer$id
    answer
  }
  ask <- function(method, ...) {
    if (!is_usable(process)) process_error("The run was lost with its mdpc process. Call reset().")
    request(paste0("environment/", method), list(id = id, ...), process = process)
  }
  warn_of(open())
  list(
    reset = function(seed = NULL) {
      # Without a seed, R's own generator gives one, so that set.seed() holds here too.
      if (is.null(seed)) seed <- sample.int(.Machine$integer.max, 1)
      if (!is_usable(process)) open()
      ask("reset", seed = seed)$state
    },
    step = function(action = list()) {
      step <- ask("step", action = plain(as.list(action)))
      step[names(step) != "allowed"]
    },
    allowed = function() lapply(ask("allowed"), `[[`, "action")
  )
}
