//! Has the device judge each line of `checks/PROGRAM`: a constant's name, and a condition.

use clkernel_runtime::opencl3::kernel::ExecuteKernel;

fn main() -> probe::Result {
    let (context, mut right) = (probe::context()?, 0);
    let queue = probe::queue(&context, context.default_device())?;
    for program in clkernel_runtime::programs!().iter() {
        let (name, checks) =
            (program.name(), std::fs::read_to_string(format!("checks/{}", program.name()))?);
        let checks = Vec::from_iter(checks.lines().filter_map(|line| line.split_once(' ')));
        let body: String = checks
            .iter()
            .enumerate()
            .map(|(at, (_, it))| format!("verdicts_[{at}] = {it};\n"))
            .collect();
        let judge =
            program.append(format!("kernel void judge_(global int *verdicts_) {{\n{body}}}"));
        let (kernel, out) = (
            judge.load(&context)?.kernel("judge_")?,
            probe::buffer(&context, &vec![0; checks.len() + 1])?,
        );
        // SAFETY: the buffer has a word for each check.
        unsafe {
            ExecuteKernel::new(&kernel)
                .set_arg(&out)
                .set_global_work_size(1)
                .enqueue_nd_range(&queue)
        }?;
        for (check, verdict) in checks.iter().zip(probe::read(&queue, &out, checks.len() + 1)?) {
            if verdict == 1 { right += 1 } else { println!("wrong in {name}: {check:?}") }
        }
    }
    println!("{right} are right");
    Ok(())
}
