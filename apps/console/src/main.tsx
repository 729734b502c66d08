import { render } from 'preact';
import { App } from './app.js';
import { claimTicket } from './data/handoff.js';

await claimTicket();
render(<App />, document.body);
