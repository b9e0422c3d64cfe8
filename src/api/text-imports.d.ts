// The build puts such a file into the bundle as its text.
declare module '*.txt' {
  const text: string;
  export default text;
}
