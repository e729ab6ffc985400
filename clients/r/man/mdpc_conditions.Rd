\name{mdpc_conditions}
\alias{mdpc_conditions}
\alias{mdp_shutdown}
\title{Errors, interrupts and the mdpc process}
\description{
One process of Node.js does all the work. It starts at the first call, and again if it has died.
\code{mdp_shutdown} ends it and frees its memory; models and results stay usable. The environment
variable \env{MDPC_NODE} can give the path of Node.js.

Work that takes more than a second shows its progress, unless \code{options(mdpc.progress = FALSE)}.
}
\usage{
mdp_shutdown()
}
\section{Conditions}{
The three errors also have the class \code{mdpc_error}.
\describe{
\item{\code{mdpc_model_error}}{A fault in the model, its data or the options. Its data frame
\code{diagnostics} has each fault's \code{code}, \code{line} and \code{column}.}
\item{\code{mdpc_not_converged}}{The work stopped short, or its check contradicts it. Its
\code{result} has what was reached, if anything was.}
\item{\code{mdpc_process_error}}{The process could not be started, or has died.}
\item{\code{mdpc_warning}}{A likely mistake, or something to know before trusting a result.}
\item{\code{mdpc_interrupt}}{An \code{interrupt} whose \code{result} has what was reached, if anything was.}
}
}
\value{Nothing.}
\examples{
rough <- tryCatch(
  mdp_simulate("std:fire", runs = 1e6, time_limit = 1),
  mdpc_not_converged = function(e) e$result
)
rough$runs
mdp_shutdown()
}
