declare module "@parcel/codeframe" {
  interface Position {
    line: number;
    column: number;
  }
  const exported: {
    default: (
      code: string,
      highlights: { start: Position; end: Position }[],
      options: object,
    ) => string;
  };
  export default exported;
}
