// Adopting objects: their names, their YAML, and Terraform's state files.
#include "engine/recover/yaml_edit.h"
#include "engine/sky.h"

namespace ingot::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::ThrowsMessage;

class Importing : public testing::Test {
 protected:
  std::string machine(const char* size = "big", const Map& tags = {}) {
    return sky_.add("sky.node", {{"size", size}, {"image", "a"}, {"net", "theirs"}, {"tags", tags}});
  }
  std::string disk(const Value& machine = {}) {
    return sky_.add("sky.disk", {{"size", "small"}, {"machine", machine}});
  }

  Sky sky_;
  Checkout here_{sky_, "name: team  # ours\n"};
};

TEST_F(Importing, LikeMachinesShareAGroupAndTheirDisksAnEntry) {
  const std::string a = machine("big", {{"team", "x"}, {"rank", "0"}}), b = machine("big", {{"team", "x"}});
  here_.import({{disk(a), {"data", "0"}},
                {disk(b), {"data", "1"}},
                {a, {"gpu", "0"}},
                {b, {"gpu", "1"}},
                {machine("tiny"), {"gpu", "é/x y"}},
                {disk(), {"spare"}}});
  EXPECT_EQ(here_.read("ingot.yaml"), "name: team  # ours\n\ninclude: [imported.yaml]\n");
  EXPECT_THAT(here_.read("imported.yaml"),
              HasSubstr("  gpu:\n    provider: sky\n    count: 2\n    size: big\n"
                        "    image: a\n    sky:\n      net: theirs\n      tags:\n"
                        "        team: x\n  gpu_2:\n    provider: sky\n    names: [gpu-x-y]\n"));
  EXPECT_THAT(sky_.addresses(), ElementsAre("nodes.gpu-0", "nodes.gpu-1", "nodes.gpu-x-y", "storage.data/gpu-0",
                                            "storage.data/gpu-1", "storage.spare"));
  EXPECT_THAT(here_.plan(), IsEmpty());
  EXPECT_THAT(sky_.changes, IsEmpty());
}

TEST_F(Importing, NamesThatAreTakenAreAvoidedAndFilesAreNotOverwritten) {
  here_.import({{machine(), {"gpu"}}});
  here_.import({{machine(), {"gpu"}}, {machine("tiny"), {"gpu"}}});
  EXPECT_THAT(sky_.addresses(), ElementsAre("nodes.gpu-0", "nodes.gpu-0_2", "nodes.gpu-0_3"));
  EXPECT_THAT(here_.read("ingot.yaml"), HasSubstr("[imported-2.yaml, imported.yaml]"));
  EXPECT_THAT(here_.plan(), IsEmpty());
}

TEST_F(Importing, TextStaysText) {
  const Map tags = {{"a", "{{ secrets.x }}"},
                    {"b", "{% if %}'\"\\ }}"},
                    {"{{ c }}", "007"},
                    {"<<", "null"},
                    {"on", "no"},
                    {"e", "1e3"},
                    {"f", "a: b #\n"},
                    {"g", ""},
                    {"h", "{# 训练 #}\n"},
                    {"i", "'"},
                    {"j", "3.10"}};
  here_.import({{machine("big", tags), {.exact = "one"}}});
  EXPECT_THAT(here_.plan(), IsEmpty());
  EXPECT_EQ(here_.last.steps.at(0).inputs["tags"].repr(), Value(tags).repr());
}

TEST_F(Importing, ADeclaredAddressAdoptsTheObjectAndWritesNothing) {
  here_.write("name: team\nnodes: {g: {provider: sky, size: huge, image: b, sky: {net: theirs}}}");
  const Import import = here_.import({{machine(), {.exact = "g-0"}}});
  EXPECT_THAT(import.files, IsEmpty());
  EXPECT_EQ(import.objects.at(0).differences.size(), 2);
  EXPECT_TRUE(import.objects.at(0).would_be_replaced());
  EXPECT_THAT(here_.plan(), ElementsAre("replace nodes.g-0"));
  EXPECT_THAT([&] { here_.import({{machine(), {.exact = "g-0"}}}); },
              ThrowsMessage<Error>(HasSubstr("exists already")));
  EXPECT_THAT([&] { here_.import({{machine(), {.exact = "g"}}}); }, ThrowsMessage<Error>(HasSubstr("is a group")));
}

TEST_F(Importing, ALooseDiskMovesToTheNodeThatIsToUseIt) {
  const std::string spare = disk();
  here_.import({{spare, {.exact = "data"}}, {machine(), {.exact = "one"}}});
  here_.write(replace_all(here_.read("imported.yaml"), "kind: disk", "kind: disk\n    nodes: one"), "imported.yaml");
  here_.import({{spare, {.exact = "storage.data/one"}}});
  EXPECT_THAT(here_.plan(), ElementsAre("update storage.data/one"));
}

TEST_F(Importing, WhatIsAnothersIsRefused) {
  Checkout other(sky_, "name: other\nnodes: {g: {provider: sky}}");
  other.apply();
  const std::string theirs = sky_.id_of("nodes.g-0");
  EXPECT_THAT([&] { here_.import({{machine(), {"a"}}, {theirs, {"b"}}}); },
              ThrowsMessage<Error>(HasSubstr("of the project `other`")));
  EXPECT_THAT([&] { here_.import({{disk(theirs), {.exact = "a"}}}); },
              ThrowsMessage<Error>(HasSubstr("not in this project")));
  here_.write("name: other");
  EXPECT_THAT([&] { here_.import({{machine(), {"a"}}}); }, ThrowsMessage<Error>(HasSubstr("state recover")));
  EXPECT_EQ(here_.store.load().sequence, 0);
}

TEST(ImportCrash, AnImportThatIsCutOffAnywhereIsFinishedByTheNext) {
  for (int cut = 0; cut < 6; ++cut) {
    Sky sky;
    Checkout here(sky, "name: team");
    const std::string a = sky.add("sky.node", {{"net", "n"}}), b = sky.add("sky.node", {{"net", "n"}});
    const std::vector<std::pair<std::string, WantedName>> all = {
        {a, {"gpu", "0"}},
        {b, {"gpu", "1"}},
        {sky.add("sky.disk", {{"machine", a}}), {"data", "0"}},
        {sky.add("sky.disk", {{"machine", b}}), {"data", "1"}}};
    if (cut >= 4) here.store.appends_left = cut - 4;
    sky.before = [&](const std::string& line) {
      if (cut < 4 && line == "tag " + all[cut].first) throw Error("cut off");
    };
    EXPECT_THROW(here.import(all), Error) << cut;
    sky.before = [](const std::string&) {};
    here.store.appends_left = -1;
    here.apply();
    here.import(all);
    EXPECT_THAT(here.import(all).objects, IsEmpty());
    EXPECT_THAT(here.plan(), IsEmpty()) << cut;
    EXPECT_THAT(sky.addresses(), ElementsAre("nodes.gpu-0", "nodes.gpu-1", "storage.data/gpu-0", "storage.data/gpu-1"));
    EXPECT_THAT(sky.changes, IsEmpty()) << cut;
  }
}

TEST(Include, IsAddedToAFileInAnyStyleWithTheRestKept) {
  const std::pair<const char*, const char*> cases[] = {
      {"name: a # x", "name: a # x\n\ninclude: [n.yaml]\n"},
      {"\xEF\xBB\xBF# é\r\nname: a\r\ninclude:\r\n  - b.yaml # x\r\n",
       "\xEF\xBB\xBF# é\r\nname: a\r\ninclude:\r\n  - n.yaml\r\n  - b.yaml # x\r\n"},
      {"include:\n- {path: b}\n", "include:\n- n.yaml\n- {path: b}\n"},
      {"Include: [] # x\n", "Include: [n.yaml] # x\n"},
      {"include: 'b c' # x\n", "include: [n.yaml, 'b c'] # x\n"},
      {"include:  # x\nname: a\n", "include: [n.yaml]  # x\nname: a\n"},
      {"include: [b, n.yaml]", "include: [b, n.yaml]"},
      {"{name: a}\n", "{include: [n.yaml], name: a}\n"},
      {"---\n  name: a\n...\n", "---\n  include: [n.yaml]\n  name: a\n...\n"},
      {"x-a: |+\n  text\n", "include: [n.yaml]\nx-a: |+\n  text\n"}};
  for (const auto& [before, after] : cases) EXPECT_EQ(with_include(before, "n.yaml").value_or("nothing"), after);
  EXPECT_FALSE(with_include("x-all: &all [b]\ninclude: *all\n", "n.yaml"));
}

TEST(TerraformState, GivesManagedObjectsWithTheirAddresses) {
  const std::vector<TerraformObject> objects = read_terraform_state("f",
                                                                    "\xEF\xBB\xBF"
                                                                    R"({"version": 4, "resources": [
    {"mode": "data", "type": "t", "name": "d", "instances": [{"attributes": {}}]},
    {"mode": "managed", "module": "module.a[\"x\"].module.b[0]", "type": "t", "name": "n", "instances": [
      {"index_key": "k", "attributes": {"id": "1"}}, {"index_key": 2, "deposed": "00", "attributes": {}}]}]})");
  ASSERT_EQ(objects.size(), 2);
  EXPECT_EQ(objects[0].address, R"(module.a["x"].module.b[0].t.n["k"])");
  EXPECT_EQ(objects[0].family, "a-x-b-0-n");
  EXPECT_EQ(objects[0].attributes["id"], "1");
  EXPECT_EQ(objects[1].index, "2");
  EXPECT_TRUE(objects[1].deposed);
}

TEST(TerraformState, AnErrorSaysWhatTheFileIsAndQuotesNoneOfIt) {
  const std::pair<const char*, const char*> cases[] = {{" \n", "is empty"},
                                                       {R"({"password": "hunter2)", "cut short"},
                                                       {"hunter2 \xFF", "not JSON"},
                                                       {R"(["hunter2"])", "not a Terraform state"},
                                                       {R"({"version": 3, "modules": []})", "0.12"},
                                                       {R"({"version": 5})", "format 5"},
                                                       {R"({"version": 3, "backend": {}})", "where the state is kept"},
                                                       {R"({"encrypted_data": "hunter2"})", "encrypted"},
                                                       {R"({"format_version": "1.0"})", "show -json"},
                                                       {R"({"version": 4, "resources": ["hunter2"]})", "damaged"}};
  for (const auto& [text, expected] : cases) {
    EXPECT_THAT([&] { read_terraform_state("f", text); },
                ThrowsMessage<Error>(testing::AllOf(HasSubstr(expected), Not(HasSubstr("hunter2")))));
  }
}

}  // namespace
}  // namespace ingot::test
