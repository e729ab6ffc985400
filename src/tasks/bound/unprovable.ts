/** No bound can be proved. The message completes "No bound could be proved, since …". */
export class Unprovable extends Error {}
