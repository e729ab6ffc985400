\name{mdp_report}
\alias{mdp_report}
\alias{mdp_export}
\alias{mdp_import}
\title{Write a report, or exchange models with other tools}
\description{
\code{mdp_report} writes one web page for the people who take the decision. \code{mdp_export} writes
a model for MDPtoolbox, QuantEcon, a POMDP solver or PRISM, and \code{mdp_import} turns such files
into a model.
}
\usage{
mdp_report(model, output, ...)
mdp_export(model, output, ...)
mdp_import(files, output, ...)
}
\arguments{
\item{model}{From \code{\link{mdp_model}}.}
\item{files}{Another tool's file, or several files of arrays.}
\item{output}{The file to write. Its ending says what kind it is.}
\item{...}{The command's \link[=mdp_solve]{options}.}
}
\value{A \link[=mdpc_result]{result} with the \code{files} that were written.}
\examples{
mdp_export("std:fire", tempfile(fileext = ".npz"))$files
}
