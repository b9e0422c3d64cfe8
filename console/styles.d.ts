// The build gathers the style sheets that are imported into one.
declare module '*.css';
