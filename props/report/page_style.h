// The style sheet of a campaign's page.
#pragma once

#include <string_view>

namespace tileproof {

constexpr std::string_view kPageStyle = R"css(
:root { color-scheme: light dark; --ink: #1c2128; --dim: #5b6470; --paper: #fff; --panel: #f5f6f8; --line: #d8dce2;
  --pass: #17753a; --fail: #c4262e; --unknown: #8f5c00; --bar: #5b8fd0; --padding: #c9d8ec;
  --gone: #fde4e4; --new: #dcf5e1; }
@media (prefers-color-scheme: dark) {
  :root { --ink: #e3e7ec; --dim: #9aa4b0; --paper: #14171c; --panel: #1d2128; --line: #363c46; --pass: #56c77c;
    --fail: #ff7076; --unknown: #e3b04b; --padding: #2f4260; --gone: #47222a; --new: #1c3a28; }
}
body { font: 15px/1.45 system-ui, sans-serif; color: var(--ink); background: var(--paper); max-width: 1200px;
  margin: 0 auto; padding: 24px; overflow-wrap: anywhere; }
h1 { font-size: 26px; margin: 0 0 4px; }
h2 { font-size: 19px; margin: 32px 0 6px; padding-bottom: 4px; border-bottom: 1px solid var(--line); }
h3 { font-size: 16px; margin: 12px 0 4px; }
p { margin: 6px 0; }
a { color: inherit; }
pre, code, .diff { font: 12.5px/1.5 ui-monospace, "DejaVu Sans Mono", monospace; }
pre { background: var(--panel); padding: 8px 12px; margin: 8px 0; white-space: pre-wrap; max-height: 30em; overflow: auto; }
.dim, th { color: var(--dim); }
.pass { color: var(--pass); } .fail { color: var(--fail); } .unknown { color: var(--unknown); }
.facts { display: flex; flex-wrap: wrap; gap: 8px; margin: 14px 0; }
.facts div { background: var(--panel); padding: 8px 16px; border-radius: 6px; }
.facts b { display: block; font-size: 19px; }
article { border: 1px solid var(--line); border-radius: 6px; padding: 2px 16px 8px; margin: 14px 0; }
summary { cursor: pointer; }
table { border-collapse: collapse; width: 100%; }
th { text-align: left; font-weight: 500; font-size: 13px; }
td, th { padding: 1px 8px 1px 0; vertical-align: top; }
.number { text-align: right; font-variant-numeric: tabular-nums; white-space: nowrap; }
.number + th, .number + td { padding-left: 12px; }
.standings { width: auto; } .standings td { padding-right: 24px; } .standings b, .nights { white-space: nowrap; }
.nights { max-width: 860px; }
.bar { width: 22%; vertical-align: middle; }
.bar i { display: block; height: 8px; background: var(--bar); }
.columns { columns: 340px; column-gap: 36px; }
.columns section { break-inside: avoid; display: flow-root; font-size: 14px; }
.scroll { max-height: 36em; overflow: auto; margin: 8px 0; }
.diff { table-layout: fixed; background: var(--panel); }
.diff td, .diff th { padding: 0 8px 0 26px; text-indent: -18px; white-space: pre-wrap; }
.diff td + td, .diff th + th { border-left: 1px solid var(--line); }
.diff td::before { content: "  "; }
.diff .gone { background: var(--gone); } .diff .gone::before { content: "- "; }
.diff .new { background: var(--new); } .diff .new::before { content: "+ "; }
figure { margin: 10px 0; }
svg { display: block; max-width: 100%; height: auto; margin-top: 6px; font: 11px monospace; }
svg text { fill: var(--dim); text-anchor: end; }
.key { display: inline-block; width: 11px; height: 11px; margin: 0 4px 0 14px; }
.logical { fill: var(--bar); background: var(--bar); }
.padding { fill: var(--padding); background: var(--padding); }
.slack { fill: var(--line); background: var(--line); }
.offending { fill: var(--fail); background: var(--fail); }
)css";

}  // namespace tileproof
