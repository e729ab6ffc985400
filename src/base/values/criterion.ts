import { near } from "../math/scalar.js";

export const DISCOUNT_RULE = "from 0 to 1: for an interest rate of 5%, write 1 / 1.05";
export const HORIZON_RULE = "a whole number of steps, 1 or more";

export function isDiscount(discount: number): boolean {
  return discount >= 0 && discount <= 1;
}

export function isHorizon(horizon: number): boolean {
  return horizon >= 1 && near(horizon, Math.round(horizon));
}
