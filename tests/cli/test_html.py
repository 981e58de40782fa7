# SPDX-License-Identifier: GPL-2.0-or-later
"""report --html, as headless Chromium shows it."""
import json
import random
import re
import unittest

from lib import recording
from lib.browser import CHROMIUM, Browser
from lib.flow import A, B, KALLSYMS, KERNEL, READ, Run
from lib.reader import ROOT, ReaderTest, parse
from lib.recorded_program import ProgramTest
from lib.staged import Loaded, compile_to
from lib.trace import LWZ, STW, Trace, cycles, dropped, map_blocks

MAP = map_blocks([(0x100000, 0, 1, 0x100000), (0x400000, 0, 2, 0x300000)])
LIVE_RECORDING = ROOT / "tests/data/version-1-decoded.htmtap"


def calls():
    """k runs 3 instructions. It calls a, which runs 12 and calls b with 21; then b with 6."""
    return Run(KERNEL, "kernel").call(A).nops(10).call(B).nops(20).ret().ret() \
        .call(B).nops(5).ret().nops()


class Page(ReaderTest):
    def page(self, trace, *args, name="trace", memory=MAP, status=0):
        self.htmtap("report", "-i", self.write(name, trace.bytes()), "--html", "page.html",
                    *(["--map", self.write("map", memory)] if memory else []), *args, status=status)
        return (self.folder / "page.html").read_text()

    def named_page(self, trace, *args, kallsyms=KALLSYMS):
        return self.page(trace, "--kallsyms", self.write("kallsyms", kallsyms), *args, memory=None)

    def data(self, page):
        return json.loads(re.search('type="application/json">(.*?)</script>', page)[1])


class Data(Page):
    def test_heat_maps_hold_every_access_where_it_was(self):
        trace = Trace().at(0x1000, phys=0x100000)
        for index in range(1000):
            trace.at(0x1000).insn(LWZ, (0, 0x400000 if index < 600 else 0x6ff000))
        heat = self.data(self.page(trace))["heat"]
        data, = (item for item in heat["maps"] if not item["code"])
        self.assertEqual((data["lp"], [row[:2] for row in data["rows"]]),
                         (2, [["0x0", 600], ["0x2ff000", 400]]))
        self.assertIn("seq", heat["axis"])
        cells = [cell[:3] for cell in zip(*[iter(data["cells"])] * 5)]
        self.assertEqual(sum(count for _, _, count in cells), 1000)
        self.assertEqual(min(column for row, column, _ in cells if row) * heat["step"], 600)

    def test_it_has_every_warning_of_the_terminal(self):
        trace = Trace().at(0x1000).insn(LWZ, (0, 0)).raw(12345).insn(LWZ, (0, 0)).raw(dropped(1))
        done = self.htmtap("report", "-i", self.write("trace", trace.bytes()), "--op", "store",
                           "--quiet", "--html", "-", status=3)
        warnings = self.data(done.stdout.decode())["warnings"]
        self.assertGreaterEqual(len(warnings), 3)
        self.assertEqual([f"htmtap: {text}" for text in warnings],
                         done.stderr.decode().splitlines())

    def test_it_names_its_filters(self):
        trace = Trace().at(0x1000).insn(LWZ, (0, 0))
        self.assertNotIn("Filters", dict(self.data(self.page(trace))["facts"]))
        self.assertIn("load", dict(self.data(self.page(trace, "--op", "load"))["facts"])["Filters"])

    def test_it_says_where_a_recording_came_from(self):
        done = self.htmtap("report", "-i", LIVE_RECORDING, "--op", "store", "--html", "-", "-v",
                           status=None)
        facts = dict(self.data(done.stdout.decode())["facts"])
        self.assertIn(f"captured on {facts['Host']} at {facts['Date'][:10]}", done.stderr.decode())
        self.assertIn(f"command line: {facts['Captured by']}", done.stderr.decode())
        self.assertIn("store", facts["Filters"])

    def test_the_flame_graph_has_the_rows_of_the_call_tree(self):
        path = ROOT / "tests/data/version-2-tasks.htmtap"
        flame = self.data(self.htmtap("report", "-i", path, "--html", "-").stdout.decode())["flame"]
        rows = parse(self.htmtap("report", "-i", path, "--tree", "--json").stdout, "row")
        self.assertGreater(len(rows), 2)
        self.assertEqual([[depth, *costs] for depth, _, *costs in flame["nodes"]],
                         [[row[key] for key in ("depth", "total", "self", "calls")]
                          for row in rows])

    def test_a_long_function_keeps_its_most_frequent_instructions(self):
        run = Run(READ, "kernel").nops(2000)
        for _ in range(3):
            run.jump(READ + 4 * 1900).nops(99)
        symbols = f"{READ:x} T long\n{READ + 0x10000:x} T _etext\n"
        listing, = self.data(self.named_page(run, kallsyms=symbols))["listings"]
        counts = [int(cell) for cell in listing["columns"][0]["cells"] if cell]
        self.assertEqual((len(counts), counts.count(4), listing["total"]), (500, 99, 2300))
        self.assertIn("htmtap annotate has 1,501 rarer instructions", listing["footnote"])

    def test_size_is_bounded(self):
        pick = random.Random(2)
        memory = map_blocks([(index << 20, index // 700 << 20, index % 700, 1 << 20)
                             for index in range(50000)])
        trace = Trace().at(0x1000, phys=0x100000)
        for _ in range(350000):
            trace.insn(LWZ, (0, pick.randrange(50000 << 20)))
        page = self.page(trace, "--sort", "addr_phys", memory=memory)
        self.assertLess(len(page), 4 << 20)
        data = self.data(page)
        self.assertEqual(len(data["heat"]["maps"]), 512)
        self.assertGreater(data["heat"]["omitted"], 0)
        self.assertEqual(sum(lane["size"] for lane in data["layout"]["lanes"]), 50000 << 20)


class Source(ProgramTest, Page):
    def listed(self):
        self.save(self.program.run(self.body("sum")[:12], self.symbols["settings"]))
        return self.data(self.htmtap("report", "-i", "run", "--html", "-").stdout.decode())

    def test_a_listing_is_that_of_annotate_and_data_has_its_variable(self):
        data = self.listed()
        rows = zip(*(column["cells"] for column in data["listings"][0]["columns"]))
        text = self.htmtap("annotate", "sum", "-i", "run").stdout.decode()
        self.assertIn("return x * x;", text)
        self.assertIn(" ".join(" ".join(map(" ".join, rows)).split()), " ".join(text.split()))
        self.assertIn(["settings", None], data["heat"]["names"])
        code, = (item for item in data["heat"]["maps"] if item["code"])
        self.assertEqual({data["heat"]["names"][row[5]][0] for row in code["rows"] if row[4]},
                         {"sum"})

    def test_a_file_that_is_not_named_like_code_stays_out(self):
        source = self.write("private", (ROOT / "tests/samples/settings.c").read_text())
        self.program = Loaded(compile_to(self.folder / "settings", source, "-xc"))
        listing = json.dumps(self.listed()["listings"])
        self.assertIn("private:", listing)
        self.assertNotIn("return x * x;", listing)


@unittest.skipUnless(CHROMIUM, "no chromium on the PATH")
class Shown(Page):
    @classmethod
    def setUpClass(cls):
        cls.browser = Browser()
        cls.addClassCleanup(cls.browser.close)

    def show(self, page):
        self.browser.open(self.folder / self.write("shown.html", page))
        return self.browser

    def ask(self, page, question):
        return self.show(page).ask(question)

    def frames(self):
        """The flame graph's, with their widths in percent"""
        return self.browser.ask("""return all("#flame button").map(frame =>
            `${frame.ariaLabel} ${Math.round(parseFloat(frame.style.width))}`).join(", ");""")

    def test_the_answer_comes_first(self):
        page = self.named_page(calls(), "--sort", "op")
        self.assertEqual(self.show(page).texts("nav a"), [
            "Answer", "Flame graph", "Threads and calls", "Source", "Hot spots", "Heat maps",
            "Partitions"])
        self.assertEqual(self.browser.texts("#calls tbody tr:nth-child(3) td")[:5],
                         ["b", "2", "-", "27", "27"])

    def test_the_flame_graph_zooms_and_leads_to_a_listing(self):
        browser = self.show(self.named_page(calls()))
        self.assertEqual(self.frames(), "all 100, k 100, a 79, b 50, b 14")
        browser.click("#flame [aria-label=a]")
        self.assertEqual(self.frames(), "all 100, k 100, a 100, b 64")
        self.assertIn("33 instructions, 78.6% \u00b7 12 of its own, 1 call",
                      browser.texts("#flame-status")[0])
        browser.click("#flame-status a")
        self.assertEqual(browser.texts("#listings details:target[open] h3"),
                         ["akernel, 12 instructions, 28.6%"])
        self.assertEqual(browser.texts(":target td:first-child"), ["1"] * 12)
        browser.click("#flame-reset")
        self.assertEqual(self.frames(), "all 100, k 100, a 79, b 50, b 14")

    def test_the_flame_graph_by_keyboard(self):
        browser = self.show(self.named_page(calls()))
        browser.press("/", "B")
        self.assertEqual(browser.texts("#flame-found"), ["27 instructions, 64.3%, in 2 stacks"])
        self.assertEqual(browser.texts("#flame .match"), ["b", "b"])
        browser.press("Enter")
        self.assertEqual(self.frames(), "all 100, k 100, a 100, b 100")
        browser.press("Enter")
        self.assertEqual(self.frames(), "all 100, k 100, b 100")
        browser.press("Tab", "Tab", "Escape", "ArrowDown", "ArrowDown", "ArrowRight", "ArrowRight")
        self.assertIn("b (kernel) \u00b7 6 instructions", browser.texts("#flame-status")[0])
        browser.press("ArrowLeft", "ArrowDown", "ArrowUp", "Enter")
        self.assertEqual(self.frames(), "all 100, k 100, a 100, b 64")

    def test_a_search_prefers_the_exact_name_and_lists_its_callers(self):
        symbols = KALLSYMS.replace("T a\n", "T sub\n")
        browser = self.show(self.named_page(calls(), kallsyms=symbols))
        self.assertEqual(browser.texts("#hottest"),
                         ["Hottest: b (kernel) 64.3%, sub (kernel) 28.6%, k (kernel) 7.1%"])
        browser.press("/", "b")
        self.assertEqual(browser.texts("#flame .match"), ["b", "b"])
        self.assertEqual(browser.texts("#flame-callers td"), [
            "77.8%", "21", "1", "sub", "kernel", "22.2%", "6", "1", "k", "kernel"])
        browser.press("Enter", "Escape")
        self.assertEqual(self.frames(), "all 100, k 100, sub 79, b 50, b 14")
        browser.click("#flame-found button")
        self.assertEqual(browser.texts("#flame-found"),
                         ["39 instructions, 92.9%, in 2 stacks of 2 functions"])

    def test_a_small_window_shows_the_focus_its_figures_and_the_names(self):
        browser = self.show(self.named_page(calls(), "--sort", "sym"))
        self.assertEqual(browser.texts("#asked th"), ["share", "count", "sym"])
        browser.resize(400, 260)
        self.assertEqual(browser.texts("#asked th"), ["sym", "share", "count"])
        visible = """const box = all("%s")[0].getBoundingClientRect();
                     return box.top >= all("nav")[0].getBoundingClientRect().bottom &&
                            box.bottom <= innerHeight && box.height > 0;"""
        browser.ask('all("#flame button")[0].focus(); scrollTo(0, 1e6);')
        browser.press("ArrowDown")
        self.assertTrue(browser.ask(visible % ":focus"))
        self.assertTrue(browser.ask(visible % "#flame-status"))
        browser.ask('all("#heat canvas")[0].focus(); scrollTo(0, 0);')
        browser.press("ArrowDown")
        self.assertTrue(browser.ask(visible % "#tip"))

    def test_an_address_opens_a_folded_listing(self):
        browser = self.show(self.named_page(calls()))
        browser.ask('location.hash = "listing-2";')
        self.assertTrue(browser.ask('return all("#listing-2")[0].open;'))

    def test_a_branch_leads_to_its_row(self):
        run = Run(A, "kernel").nops(2).jump(A + 0x20).nops(2)
        browser = self.show(self.named_page(run))
        browser.click(".listing button")
        self.assertEqual(browser.texts(".listing .chosen td")[2:], ["0x20", "    nop"])

    def test_a_flame_graph_that_is_cut_says_so(self):
        run = Run(KERNEL, "kernel")
        for _ in range(30000):
            run.call(A)
        page = self.named_page(run)
        self.assertLess(len(page), 1 << 20)
        browser = self.show(page)
        self.assertIn("leaves out the 10,000 cheapest stacks", browser.texts("#flame-card")[0])
        browser.click("#flame button:last-child")
        frames = browser.texts("#flame button")
        self.assertEqual((frames[0], frames[-1], len(frames)),
                         ("all, then 57 more frames", "a \u2026", 72))
        browser.press("/", "a")
        self.assertIn("at least 29,999 instructions", browser.texts("#flame-found")[0])

    def test_a_cell_and_its_row_name_their_commonest_function(self):
        run = Run(KERNEL, "kernel")
        for callee, times in ((KERNEL + 0x20, 300), (KERNEL + 0x40, 100)):
            for _ in range(times):
                run.call(callee).nops(2).ret().jump(KERNEL)
        symbols = "".join(f"{KERNEL + 0x20 * index:x} T {name}\n"
                          for index, name in enumerate(("loop", "early", "late", "_etext")))
        browser = self.show(self.named_page(run, kallsyms=symbols))
        browser.ask('all("#heat canvas")[0].focus();')
        browser.ask("")
        browser.press("ArrowDown")
        row = "row:  2,000 instructions, 45.0% in early (kernel)"
        self.assertEqual(browser.texts("#tip")[0].split("\n")[1:3],
                         ["cell: 8 instructions, 62.5% in early (kernel)", row])
        browser.press(*["ArrowRight"] * 200)
        self.assertEqual(browser.texts("#tip")[0].split("\n")[1:3],
                         ["cell: 8 instructions, 62.5% in late (kernel)", row])

    def test_a_shared_line_leads_to_its_details(self):
        def core(offset):
            trace = Trace().at(0x1000, phys=0x100000)
            for line in range(100):
                for _ in range(200 - line):
                    trace.at(0x1000).insn(STW, (offset + 128 * (line % 32),
                                                0x400000 + 128 * line))
            return recording.switched_window(trace, source=f"n0.p0.c{offset}")

        data = recording.chunk(recording.context(), core(0), core(8),
                               recording.item(recording.FINISH))
        done = self.htmtap("report", "-i", self.write("two", data), "--sharing", "--html", "-")
        browser = self.show(done.stdout.decode())
        self.assertEqual(browser.texts("#details td:nth-child(2)"), ["200", "200"])
        browser.click("#asked th:nth-child(3) button")
        browser.click("#asked th:nth-child(3) button")
        browser.click("#asked tbody a")
        self.assertEqual(browser.texts("#details h3"),
                         ["#100: false sharing of physical line 0x403180"])
        self.assertEqual(browser.texts("#details td:nth-child(2)"), ["101", "101"])
        self.assertLess(browser.ask("return document.body.offsetHeight;"), 4000)

    def test_it_follows_the_colour_scheme_and_any_width(self):
        trace = Trace().at(0x1000, phys=0x100000)
        for _ in range(100):
            trace.raw(cycles(1 << 24)).insn(LWZ, (0, 0x400000))
        browser = self.show(self.page(trace))
        label = """const pen = new OffscreenCanvas(30, 22).getContext("2d");
                   pen.drawImage(all("#heat canvas")[0], 0, -14);
                   const { data } = pen.getImageData(0, 0, 30, 22);
                   const at = data.findIndex((alpha, i) => i % 4 === 3 && alpha > 128);
                   return data[at - 3] > 128 ? "light" : "dark";"""
        self.assertEqual(browser.ask(label), "dark")
        browser.set_scheme("dark")
        self.assertEqual(browser.ask(label), "light")
        browser.resize(80)
        self.assertLess(browser.ask('return all("#heat canvas")[0].width;'), 80)
        browser.resize(480)
        self.assertLessEqual(browser.ask("return document.documentElement.scrollWidth;"), 480)

    def test_names_of_functions_stay_text(self):
        names = ["</script><script>alert(1)</script>", "\"'><img/src=x/onerror=alert(1)>",
                 "<!--__proto__" + "x" * 400]
        symbols = "".join(f"{address:x} T {name}\n"
                          for address, name in zip((KERNEL, A, B, READ), [*names, "_etext"]))
        browser = self.show(self.named_page(calls(), kallsyms=symbols))
        names[2] = names[2][:300] + "..."
        self.assertEqual(browser.texts("#flame button")[1:4], names)
        self.assertEqual(browser.texts("#calls td a"), names)
        self.assertEqual(browser.ask('return all("img, script").length;'), 2)
        browser.resize(480)
        self.assertLessEqual(browser.ask("return document.documentElement.scrollWidth;"), 480)

    def test_pictures_and_sorting(self):
        trace = Trace().at(0x1000, phys=0x100000)
        for phys in [0x400900] * 1100 + [0x101000] * 20 + [0x900000] * 3:
            trace.insn(LWZ, (phys, phys))
        answer = self.ask(self.page(trace.raw(dropped(1)), "--sort", "line", status=3), """
            const table = all("table")[0];
            const sorted = index => {
              table.tHead.rows[0].cells[index].firstChild.click();
              return [...table.tBodies[0].rows].map(row => row.cells[index].textContent);
            };
            const painted = canvas => new Set(new Uint32Array(canvas.getContext("2d")
              .getImageData(0, 0, canvas.width, canvas.height).data.buffer)).size > 3;
            const canvas = all("canvas")[0], box = canvas.getBoundingClientRect();
            canvas.dispatchEvent(new MouseEvent("mousemove",
              { clientX: box.left + box.width / 2, clientY: box.top + 20 }));
            return { pictures: all("canvas").filter(painted).map(c => c.ariaLabel),
                     tip: texts("#tip")[0], counts: [sorted(1), sorted(1)], lines: sorted(3),
                     fetched: performance.getEntriesByType("resource").length };""")
        self.assertCountEqual(answer["pictures"], [
            "Partition 1: code", "Partition 1: data", "Partition 2: data", "Untranslated: data",
            "Partitions in physical memory"])
        self.assertRegex(answer["tip"], r"^0x1000 to 0x107f\n")
        self.assertEqual(answer["counts"], [["1,100", "20", "3"], ["3", "20", "1,100"]])
        self.assertEqual(answer["lines"], ["0x900", "0x1000", "-"])
        self.assertEqual(answer["fetched"], 0)

    def test_arrow_keys_read_a_picture_and_scrolling_hides_the_tip(self):
        trace = Trace().at(0x1000, phys=0x100000)
        trace.insn(LWZ, (0, 0x400000)).insn(LWZ, (0x80, 0x400080))
        answer = self.ask(self.page(trace.raw(dropped(1)), status=3), """
            const canvas = all("canvas").find(c => c.ariaLabel === "Partition 2: data");
            const press = key => {
              document.activeElement.dispatchEvent(new KeyboardEvent("keydown", { key }));
              return texts("#tip")[0];
            };
            canvas.focus();
            const tips = ["ArrowDown", "ArrowRight", "ArrowDown"].map(press);
            dispatchEvent(new Event("scroll"));
            return { tips, hidden: all("#tip")[0].hidden, warnings: texts("#warnings li") };""")
        gap = "\n\u25bc part of the trace is missing here"
        self.assertEqual(answer["tips"], [
            "0x80 to 0xff\ncell: 0 accesses\nrow:  1 access\nseq 0 to 0",
            "0x80 to 0xff\ncell: 1 access\nrow:  1 access\nseq 1 to 1" + gap,
            "0x0 to 0x7f\ncell: 0 accesses\nrow:  1 access\nseq 1 to 1" + gap])
        self.assertTrue(answer["hidden"])
        self.assertIn("the hardware dropped records", answer["warnings"][0])

    def test_shares_that_round_alike_are_in_order_and_a_tiny_map_is_folded(self):
        trace = Trace().at(0x1000, phys=0x100000)
        for phys in [0x400000] * 9000 + [0x400100] * 3 + [0x400200] * 2 + [0x900000]:
            trace.insn(LWZ, (phys, phys))
        answer = self.ask(self.page(trace, "--sort", "line"), """
            const table = all("table")[0], share = table.tHead.rows[0].cells[0].firstChild;
            share.click();
            share.click();
            return { counts: [...table.tBodies[0].rows].map(row => row.cells[1].textContent),
                     folded: all("#heat details canvas").map(c => c.ariaLabel) };""")
        self.assertEqual(answer, {"counts": ["1", "2", "3", "9,000"],
                                  "folded": ["Untranslated: data"]})

    def test_a_page_without_heat_maps_gives_the_true_reason(self):
        trace = Trace().at(0x1000).insn(LWZ, (0, 0))
        for options, reason in ((["--op", "store"], "The filters kept no record."),
                                (["--axis", "cycles"],
                                 "The trace has no time stamps; use --axis seq.")):
            self.assertEqual(self.ask(self.page(trace, *options), 'return texts("#heat > *");'),
                             [reason])

    def test_bus_records_have_heat_maps_and_no_flame_graph(self):
        text = "".join(f"{index:X} : CMD rd addr:{0x400000 + 128 * index:#x}\n"
                       for index in range(50))
        done = self.htmtap("report", "-i", self.write("bus.out", text), "--map",
                           self.write("map", MAP), "--html", "-")
        browser = self.show(done.stdout.decode())
        self.assertEqual(browser.texts("nav a"), ["Hot spots", "Heat maps", "Partitions"])
        self.assertRegex(browser.texts("#heat h3")[0], "^Partition 2: data50 accesses")

    def test_a_mark_gives_its_payload(self):
        trace = Trace().at(0x1000, phys=0x100000).mark(0x6f6c6c6548)
        browser = self.show(self.page(trace))
        browser.ask('all("#heat canvas")[0].focus();')
        browser.ask("")
        browser.press(*["ArrowRight"] * 20)
        self.assertIn("1 mark here: Hello (0x6f6c6c6548)", browser.texts("#tip")[0])

    def test_a_small_mark_is_a_number(self):
        facts = dict(self.data(self.page(Trace().at(0x1000).mark(33)))["facts"])
        self.assertEqual(facts["Marks"], "1 x 33 (0x21)")

    def test_names_stay_text(self):
        names = ["</script", "<!--", "<img>", "&amp;\"'", "@SCRIPT@", "%s%n"]
        title = "<img src=x onerror=alert(1)><script>"
        trace = Trace().at(0x1000)
        for name in names:
            trace.mark(int.from_bytes(name.encode(), "little"))
        answer = self.ask(self.page(trace, "--sort", "text", name=title, memory=None), """
            return { cells: texts("table td.text"), title: texts("#title")[0],
                     elements: all("img, script").length };""")
        self.assertCountEqual(answer["cells"], names)
        self.assertEqual((answer["title"], answer["elements"]), (title, 2))
