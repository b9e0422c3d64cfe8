import { readdirSync } from 'node:fs';
import type { Beacon } from 'brinestack/extension';

let wasOver = false;

/** Reports once each time that a folder comes to hold more than `limit` files. */
export const beacon: Beacon = (_, { folder, limit = 100 }) => {
  const count = readdirSync(String(folder)).length;
  const isNews = count > Number(limit) && !wasOver;
  wasOver = count > Number(limit);
  return isNews ? [{ tag: 'over', count }] : [];
};
