// The built console in a real Chromium. A test file has one browser, and as a rule one cluster.
import { existsSync } from 'node:fs';
import { chromium, type Browser, type BrowserContextOptions, type Locator, type Page } from 'playwright-core';
import { afterAll, beforeAll, expect, onTestFinished } from 'vitest';
import { apiAt, startCluster } from '@paceline/test-programs';
import { stopAll } from '@paceline/testkit/temporary';

const executablePath = process.env.CHROMIUM ?? '/usr/bin/chromium';
export const skip = !existsSync(executablePath) && process.env.CI !== 'true';
if (skip)
  console.warn('Chromium is not installed (apt-get install chromium, or set CHROMIUM), so its tests are skipped.');

export const [ADMIN, READER] = ['a'.repeat(24), 'r'.repeat(24)];
/** Options for a scheduler that knows those two tokens. */
export const ACCESS = { env: { PACELINE_TOKENS: `ops:admin:${ADMIN},dashboard:read:${READER}` }, token: ADMIN };
export const MARKUP = '<img src=x onerror="alert(1)"><b>bold</b>';
export const SERVICE = { resources: { cpus: 0.01, mem: 8 }, command: 'exec sleep 300', update: { minReady: '0s' } };
export const PHONE = { viewport: { width: 390, height: 844 }, hasTouch: true };

export const shows = (locator: Locator, text: string | RegExp) => expect.poll(() => locator.innerText()).toMatch(text);

interface TabOptions extends BrowserContextOptions {
  /** Null where the scheduler asks for none. */
  token?: string | null;
  url?: string;
  /** The other addresses that the tab may ask. */
  peers?: string[];
}

/** Call it in a `describe`. Returns how to open a tab. */
export function useBrowser() {
  let browser: Browser;
  beforeAll(async () => {
    // No name resolves, so neither the page nor the browser itself can reach beyond loopback.
    const args = ['--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1'];
    browser = await chromium.launch({ executablePath, args });
  });
  afterAll(() => browser?.close());

  /** The test fails on a script's error, a broken content policy, or a request to anywhere else. */
  return async function open(fragment: string, { token = ADMIN, url, peers = [], ...options }: TabOptions) {
    const page = await browser.newPage({ viewport: { width: 1280, height: 800 }, ...options });
    const faults: string[] = [];
    page.on('pageerror', (error) => faults.push(error.message));
    page.on('console', (message) => message.text().includes('Content Security Policy') && faults.push(message.text()));
    page.on('request', (request) => {
      if (![url, ...peers].includes(new URL(request.url()).origin)) faults.push(request.url());
    });
    onTestFinished(async () => {
      await page.close();
      expect(faults).toEqual([]);
    });
    await page.goto(`${url}/#${fragment}`);
    if (token !== null) {
      await page.getByLabel('API token').fill(token);
      await page.keyboard.press('Enter');
    }
    return tabOf(page);
  };
}

/** Call it in a `describe`. The cluster is there once the tests run. */
export function useConsole(options: Parameters<typeof startCluster>[0] = {}) {
  const open = useBrowser();
  const cluster = {
    scheduler: undefined,
    master: undefined,
    open: (fragment: string, tab: TabOptions = {}) => open(fragment, { url: cluster.scheduler.url, ...tab }),
    fault: (fault: object) => apiAt(cluster.master.url).send('POST', '/fake/faults', fault),
  };
  beforeAll(async () => void Object.assign(cluster, await startCluster({ ...ACCESS, ...options })));
  afterAll(stopAll);
  return cluster;
}

function tabOf(page: Page) {
  const dialog = page.getByRole('dialog');
  const button = (name: string, within: Locator = page.locator('main')) =>
    within.getByRole('button', { name, exact: true }).first();
  return {
    page,
    dialog,
    button,
    main: page.locator('main'),
    rows: page.locator('tbody tr'),
    card: (name: string) => page.getByRole('region', { name, exact: true }),
    go: (fragment: string) => page.evaluate((hash) => void (location.hash = hash), fragment),
    async confirm(name: string, within?: Locator) {
      await button(name, within).click();
      await button(name, dialog).click();
      await dialog.waitFor({ state: 'detached' });
    },
    /** What sticks out of the screen's side, and the controls that are too small for a finger. */
    phoneFaults: () =>
      page.evaluate(() =>
        [...document.querySelectorAll('button, select, input:not([type=checkbox]), nav a, td > a, td, dd')].flatMap(
          (element) => {
            const { width, height, right } = element.getBoundingClientRect();
            const isSmall = !element.matches('td, dd') && Math.min(width, height) < 43.5;
            return width > 0 && (isSmall || right > innerWidth) ? [element.outerHTML.slice(0, 120)] : [];
          },
        ),
      ),
  };
}
