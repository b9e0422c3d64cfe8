// Headless Chromium on a test's own master.
import { chromium } from 'playwright-core';
import { afterAll, beforeAll } from 'vitest';
import { which } from '../../../src/system/which.ts';
import { PASSWORD } from '../../helpers/api.ts';

export const WIDE = { width: 1360, height: 860 };
export const NARROW = { width: 390, height: 844 };

/** Call it at the top of a file. The function that it returns opens a page, with cookies of its own. */
export function useBrowser() {
  let browser;
  beforeAll(async () => {
    const executablePath = which('chromium') ?? which('chromium-browser') ?? which('google-chrome');
    if (!executablePath) throw new Error('The tests of the console need chromium on PATH.');
    browser = await chromium.launch({ executablePath, args: ['--disable-gpu', '--disable-quic'] });
  });
  afterAll(() => browser?.close());

  return async (test, url, options = {}) => {
    const context = await browser.newContext({ viewport: WIDE, ...options });
    const page = await context.newPage();
    test.onTestFinished(async ({ task }) => {
      if (task.result?.state === 'fail') console.error(page.url(), mishaps, await page.locator('body').ariaSnapshot());
      await context.close();
    });
    page.setDefaultTimeout(Number(process.env.PATIENCE_MS ?? 60_000));
    // Whatever must never happen: an exception, a breach of the policy, a dialog, or a request to another origin.
    const mishaps = [];
    page.on('pageerror', (error) => mishaps.push(error.stack));
    page.on('dialog', (dialog) => (mishaps.push(`dialog: ${dialog.message()}`), dialog.dismiss()));
    page.on(
      'request',
      (request) => new URL(request.url()).origin === new URL(url).origin || mishaps.push(request.url()),
    );
    page.on(
      'console',
      (message) => /Content Security Policy|Trusted/.test(message.text()) && mishaps.push(message.text()),
    );
    await page.goto(url);
    return { page, mishaps };
  };
}

export async function logIn(page, user = 'ops', password = PASSWORD) {
  await page.getByLabel('User').fill(user);
  await page.getByLabel('Password').fill(password);
  await page.keyboard.press('Enter');
  if (password === PASSWORD) await page.getByRole('navigation', { name: 'Sections' }).waitFor();
}

export const press = (scope, name) => scope.getByRole('button', { name, exact: true }).click();
export const follow = (scope, name) => scope.getByRole('link', { name, exact: true }).first().click();
export const goTo = (page, name) =>
  page.getByRole('navigation', { name: 'Sections' }).getByRole('link', { name }).click();

/** The text of each row of a table, with single spaces. */
export async function rowsOf(page, name) {
  const rows = await page.getByRole('table', { name }).locator('[role=rowgroup] > *').allInnerTexts();
  return rows.map((row) => row.replace(/\s+/g, ' ').trim());
}
