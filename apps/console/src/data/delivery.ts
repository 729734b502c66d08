/** What the page asks of the courier, which answers with whether a scheduler took it. */
export interface Delivery {
  readonly origin: string;
  readonly body: string;
}
