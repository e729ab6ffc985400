# The one mdpc process that does all the work: finding it, starting it and ending it.

the <- new.env(parent = emptyenv())

GET_NODE <- paste(
  "mdpc needs Node.js 20.19 or later. Install it from https://nodejs.org, and restart R.",
  "If it is installed, put its path in the environment variable MDPC_NODE."
)

process_error <- function(...) {
  stop(errorCondition(paste0(...), class = c("mdpc_process_error", "mdpc_error")))
}

find_node <- function() {
  # RStudio on macOS does not have the shell's path.
  usual <- c("node", "/usr/local/bin/node", "/opt/homebrew/bin/node")
  given <- Sys.getenv("MDPC_NODE")
  found <- Filter(nzchar, Sys.which(if (nzchar(given)) given else usual))
  if (length(found) == 0) process_error("Node.js was not found. ", GET_NODE)
  version <- trimws(processx::run(found[[1]], "--version", error_on_status = FALSE)$stdout)
  if (!isTRUE(numeric_version(gsub("^v|-.*", "", version), strict = FALSE) >= "20.19")) {
    process_error(found[[1]], " has the version ", version, ". ", GET_NODE)
  }
  found[[1]]
}

# The command that the package carries, or else the one on the path.
command <- function() {
  carried <- system.file("command", "dist", "bin", "mdpc.cjs", package = "mdpc")
  if (nzchar(carried)) {
    return(c(find_node(), carried))
  }
  found <- Sys.which("mdpc")
  if (!nzchar(found)) {
    process_error(
      "This copy of the package carries no mdpc command, and there is none on the path. ",
      "Install the package from its .tar.gz file, or install the command with npm."
    )
  }
  unname(found)
}

start_process <- function() {
  words <- c(command(), "serve")
  own <- new.env(parent = emptyenv())
  own$owner <- Sys.getpid()
  own$log <- tempfile("mdpc-")
  own$count <- 0L
  own$chunks <- list()
  own$waiting <- 0
  own$needed <- 1
  own$child <- processx::process$new(
    words[1], words[-1],
    stdin = "|", stdout = "|", stderr = own$log, encoding = "UTF-8", windows_hide_window = TRUE
  )
  hello <- request("hello", plain(list()), process = own)
  own$examples <- hello$examples
  version <- as.character(getNamespaceVersion("mdpc"))
  if (hello$version != version) {
    own$child$kill()
    process_error(
      "The mdpc command has the version ", hello$version, ", and this package ", version,
      ". Install the same version of both."
    )
  }
  own
}

# A forked R must not share its parent's process.
is_usable <- function(process) {
  !is.null(process) && process$owner == Sys.getpid() && process$child$is_alive()
}

current_process <- function() {
  if (!is_usable(the$process)) {
    # A fork that let go of its parent's process would end it when it collected the garbage.
    if (!identical(the$process$owner, Sys.getpid())) the$inherited <- c(the$inherited, the$process)
    the$process <- start_process()
  }
  the$process
}

died <- function(process) {
  process$child$kill()
  words <- if (file.exists(process$log)) readLines(process$log, 20, warn = FALSE)
  process_error(
    "The mdpc process has ended. The next call starts another.",
    paste0("\n", words, collapse = "")
  )
}

mdp_shutdown <- function() {
  if (is_usable(the$process)) the$process$child$kill()
  invisible()
}

.onUnload <- function(path) mdp_shutdown()
